package journal

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// A Shelf keeps the small things that servers share beside runs, such as tokens' hashes
// and webhooks that are yet to be sent.
type Shelf interface {
	// Now returns the time by the clock that all who share the store go by. It does not block.
	Now() time.Time
	// Item returns the named item, which has no Body and Version 0 if it is absent.
	Item(ctx context.Context, kind, name string) (Item, error)
	// Items lists a kind's items that are due by a time, longest due first: at most
	// limit, unless that is 0.
	Items(ctx context.Context, kind string, dueBy time.Time, limit int) ([]Item, error)
	// Swap stores all the items, each with its next version, or none. It deletes those
	// with no Body. It returns [ErrBehind] if one's Version is not what is stored.
	Swap(ctx context.Context, items ...Item) error
}

// An Item is one thing on a [Shelf]. Its Body is JSON.
type Item struct {
	Kind, Name string
	Version    int64
	Due        time.Time
	Body       []byte
}

// MemoryShelf is the [Shelf] of a [Memory].
type MemoryShelf struct {
	mu    sync.Mutex
	items map[[2]string]Item
}

// Now implements [Shelf].
func (*MemoryShelf) Now() time.Time { return LocalTime() }

// Item implements [Shelf].
func (m *MemoryShelf) Item(_ context.Context, kind, name string) (Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	item := m.items[[2]string{kind, name}]
	item.Kind, item.Name = kind, name
	return item, nil
}

// Items implements [Shelf].
func (m *MemoryShelf) Items(_ context.Context, kind string, dueBy time.Time, limit int) (items []Item, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, item := range m.items {
		if item.Kind == kind && !item.Due.After(dueBy) {
			items = append(items, item)
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Or(a.Due.Compare(b.Due), cmp.Compare(a.Name, b.Name)) })
	return items[:min(len(items), cmp.Or(limit, len(items)))], nil
}

// Swap implements [Shelf].
func (m *MemoryShelf) Swap(_ context.Context, items ...Item) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, item := range items {
		if m.items[[2]string{item.Kind, item.Name}].Version != item.Version || item.Version == 0 && item.Body == nil {
			return ErrBehind
		}
	}
	if m.items == nil {
		m.items = map[[2]string]Item{}
	}
	for _, item := range items {
		key := [2]string{item.Kind, item.Name}
		item.Version++
		if m.items[key] = item; item.Body == nil {
			delete(m.items, key)
		}
	}
	return nil
}
