package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/notify"
)

// channelTimeout bounds a command's one try at a channel.
const channelTimeout = 15 * time.Second

func (a *app) notifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "notify",
		Short: "Try the channels that tell people about calls",
		Args:  noArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "test",
		Short: "Send a test notice to each channel",
		Long:  "Send a test notice to each channel under notify, whatever its limits, and say how that\nwent. It fails if any channel does not take it.",
		Args:  noArgs,
		RunE:  runE(a.testChannels),
	})
	return cmd
}

// A channelResult says how a try at one channel went.
type channelResult struct {
	Channel string `json:"channel"`
	Error   string `json:"error,omitempty"`
}

func (a *app) testChannels(ctx context.Context, _ []string) error {
	file, err := a.loadConfig(a.configPath())
	if err != nil {
		return err
	}
	if err := a.openFor(ctx, file); err != nil {
		return err
	}
	channels, err := a.openChannels(file)
	if err != nil {
		return err
	}
	if len(channels.Routes) == 0 {
		return usageErrorf("%s has no channel; add one under notify", a.configPath())
	}
	inbox, err := token.In(a.ledger).Address(ctx, file.App)
	if err != nil {
		return err
	}
	results := tryEach(ctx, channels.Routes, func(ctx context.Context, c notify.Channel) error { return c.Send(ctx, notify.TestNotice(inbox)) })
	for _, result := range results {
		if result.Error == "" && !a.json {
			a.stdout.Say("Sent to %s.", escape.Line(result.Channel))
		}
	}
	return errors.Join(a.printIfJSON(results), failuresOf(results))
}

// openChannels makes a file's channels.
func (a *app) openChannels(file *config.File) (config.Channels, error) {
	host := config.ChannelHost{Ledger: a.ledger, App: file.App, People: token.In(a.ledger).Of(file.App), Logger: a.newLogger()}
	channels, err := file.Channels(host)
	if err != nil {
		return channels, &exitError{exitUsage, err}
	}
	return channels, nil
}

// checkChannels has each of a file's channels try its settings, and returns what is wrong.
func (a *app) checkChannels(ctx context.Context, file *config.File) error {
	channels, err := a.openChannels(file)
	if err != nil {
		return err
	}
	return failuresOf(tryEach(ctx, channels.Routes, func(ctx context.Context, c notify.Channel) error {
		if checker, ok := c.(notify.Checker); ok {
			return checker.Check(ctx)
		}
		return nil
	}))
}

// tryEach tries each of the routes' channels once, all together.
func tryEach(ctx context.Context, routes []notify.Route, try func(context.Context, notify.Channel) error) []channelResult {
	var channels []notify.Channel
	for _, route := range routes {
		if !slices.ContainsFunc(channels, func(c notify.Channel) bool { return c.ID() == route.Channel.ID() }) {
			channels = append(channels, route.Channel)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, channelTimeout)
	defer cancel()
	results := make([]channelResult, len(channels))
	var tries sync.WaitGroup
	for i, channel := range channels {
		results[i].Channel = fmt.Sprint(channel)
		tries.Go(func() {
			if err := try(ctx, channel); err != nil {
				results[i].Error = err.Error()
			}
		})
	}
	tries.Wait()
	return results
}

func failuresOf(results []channelResult) (failures error) {
	for _, result := range results {
		if result.Error != "" {
			failures = errors.Join(failures, fmt.Errorf("%s: %s", result.Channel, result.Error))
		}
	}
	return failures
}

// runChannels sends the file's notices, and listens for what people do about them, until ctx ends.
func (s *service) runChannels(ctx context.Context) error {
	notifier := notify.Notifier{
		Ledger: s.ledger, App: s.runner.App, FindInbox: s.inboxAddress, Routes: s.channels.Routes, GroupsOf: s.groupsOf, Logger: s.runner.Logger,
	}
	var listening sync.WaitGroup
	defer listening.Wait()
	for _, listen := range s.channels.Listeners {
		listening.Go(func() {
			// Calls can still be decided elsewhere, so the work goes on.
			if err := listen(ctx); err != nil && ctx.Err() == nil {
				s.runner.Logger.Error("a channel has stopped taking decisions", "error", err)
			}
		})
	}
	return notifier.Run(ctx)
}

// inboxAddress returns that of this process or, for a worker, the one that was last served.
func (s *service) inboxAddress(ctx context.Context) (string, error) {
	if s.address != "" {
		return s.address, nil
	}
	return token.In(s.ledger).Address(ctx, s.runner.App)
}

func (s *service) groupsOf(ctx context.Context, name string) ([]string, error) {
	people, err := token.In(s.ledger).Of(s.runner.App).Named(ctx, name)
	if len(people) == 0 {
		return nil, err
	}
	return people[0].Groups, err
}
