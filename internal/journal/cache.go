package journal

import (
	"container/list"
	"sync"
)

// A cache holds the values that were used last, up to a size in all. It always keeps the newest,
// however large. It is safe for concurrent use.
type cache[V any] struct {
	limit int

	mu    sync.Mutex
	byKey map[string]*list.Element
	order list.List // of *cacheEntry[V], oldest first
	size  int
}

type cacheEntry[V any] struct {
	key   string
	value V
	size  int
}

// entryOverhead keeps a cache from filling up with values that have no size.
const entryOverhead = 256

// getOrAdd returns a key's value, after adding this one if it has none.
func (c *cache[V]) getOrAdd(key string, empty V) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := c.byKey[key]
	if place == nil {
		c.add(key, empty, 0)
		return empty
	}
	c.order.MoveToBack(place)
	return place.Value.(*cacheEntry[V]).value
}

// put sets a key's value.
func (c *cache[V]) put(key string, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
	c.add(key, value, size)
}

// take removes a key's value, and returns it.
func (c *cache[V]) take(key string) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remove(key)
}

func (c *cache[V]) add(key string, value V, size int) {
	if c.byKey == nil {
		c.byKey = map[string]*list.Element{}
	}
	entry := &cacheEntry[V]{key, value, size + entryOverhead}
	c.byKey[key] = c.order.PushBack(entry)
	c.size += entry.size
	for c.size > c.limit && c.order.Len() > 1 {
		c.remove(c.order.Front().Value.(*cacheEntry[V]).key)
	}
}

func (c *cache[V]) remove(key string) (value V, found bool) {
	place := c.byKey[key]
	if place == nil {
		return value, false
	}
	entry := c.order.Remove(place).(*cacheEntry[V])
	delete(c.byKey, key)
	c.size -= entry.size
	return entry.value, true
}
