package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// clockInterval is how often the database's clock is read, and so how long a step
	// of that clock can go unnoticed.
	clockInterval = time.Second
	// clockTimeout gives up a reading on a connection that has gone silent.
	clockTimeout = 10 * time.Second
)

// A clock tells the database's time without asking each time. It counts on from its
// readings by this machine's uptime, which setting the machine's clock does not change.
type clock struct {
	// offset is the database's time, in nanoseconds since 1970, less the uptime.
	offset atomic.Int64
	// stop ends the readings, and waits for one that is under way.
	stop func()
}

// A reading is a time that the database told at some moment between two uptimes.
type reading struct {
	told            time.Time
	asked, answered time.Duration
}

// databaseTime returns a function that reads the clock of a pool's database.
func databaseTime(pool *pgxpool.Pool) func(context.Context) (reading, error) {
	return func(ctx context.Context) (reading, error) {
		var r reading
		err := pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
			r.asked = uptime()
			err := conn.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&r.told)
			r.answered = uptime()
			return err
		})
		return r, err
	}
}

// startClock takes a first reading, and keeps taking more until the clock is stopped.
func startClock(ctx context.Context, read func(context.Context) (reading, error)) (*clock, error) {
	c := new(clock)
	c.offset.Store(time.Now().UnixNano() - int64(uptime()))
	// A connection's first query is slow, so the second reading is the closer.
	for range 2 {
		if err := c.correct(ctx, read); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	c.stop = func() {
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		c.follow(ctx, read)
	}()
	return c, nil
}

func (c *clock) follow(ctx context.Context, read func(context.Context) (reading, error)) {
	ticker := time.NewTicker(clockInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		once, cancel := context.WithTimeout(ctx, clockTimeout)
		_ = c.correct(once, read) // while the database is away, the last offset is the best there is
		cancel()
	}
}

// correct moves the offset only as far as a reading proves it wrong. A slow reading
// proves little, so it cannot spoil a good offset.
func (c *clock) correct(ctx context.Context, read func(context.Context) (reading, error)) error {
	r, err := read(ctx)
	if err != nil {
		return err
	}
	least, most := r.told.UnixNano()-int64(r.answered), r.told.UnixNano()-int64(r.asked)
	c.offset.Store(min(max(c.offset.Load(), least), most))
	return nil
}

// now returns the database's time, as precisely as stores keep it.
func (c *clock) now() time.Time {
	return time.Unix(0, c.offset.Load()+int64(uptime())).UTC().Truncate(time.Microsecond)
}
