package journal

import "testing"

func TestACacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	t.Parallel()
	c := cache[string]{limit: 3 * (100 + entryOverhead)}
	holds := func(want string) {
		t.Helper()
		got := ""
		for place := c.order.Front(); place != nil; place = place.Next() {
			got += place.Value.(*cacheEntry[string]).value
		}
		if got != want || len(c.byKey) != len(want) {
			t.Fatalf("it holds %q under %d keys, want %q", got, len(c.byKey), want)
		}
	}
	for _, key := range []string{"a", "b", "c", "c"} {
		c.put(key, key, 100)
	}
	holds("abc")
	c.getOrAdd("a", "?")
	c.put("d", "d", 100)
	holds("cad")
	c.take("a")
	c.put("e", "e", 100)
	holds("cde")
	c.put("f", "f", 1<<20)
	holds("f")
}
