package install

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"lcmd/internal/env"
)

const launchdLabel = "lcmd.nightly"

// launchAgent is the path of the agent's property list. Like cron, launchd knows only the host's zone.
type launchAgent string

func agentOf(places env.Places) launchAgent {
	return launchAgent(filepath.Join(places.Home, "Library", "LaunchAgents", launchdLabel+".plist"))
}

const propertyList = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>StartCalendarInterval</key>
  <array>
%s  </array>
  <key>Nice</key><integer>10</integer>
  <key>StandardOutPath</key><string>%[5]s</string>
  <key>StandardErrorPath</key><string>%[5]s</string>
</dict>
</plist>
`

func (a launchAgent) files(j job) ([]File, error) {
	var command, variables, times strings.Builder
	for _, word := range j.checking() {
		fmt.Fprintf(&command, "    <string>%s</string>\n", html.EscapeString(word))
	}
	for _, variable := range j.variables() {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&variables, "    <key>%s</key><string>%s</string>\n", name, html.EscapeString(value))
	}
	for _, minute := range j.Schedule.CheckMinutes() {
		fmt.Fprintf(&times, "    <dict><key>Minute</key><integer>%d</integer></dict>\n", minute)
	}
	log, err := filepath.Abs(filepath.Join(j.StateDir, "launchd.log"))
	content := fmt.Sprintf(propertyList, launchdLabel, &command, &variables, &times, html.EscapeString(log))
	return []File{{string(a), content}}, err
}

// launchdDomain is that of the user's desktop session, in which agents are loaded at each login.
func launchdDomain() string { return fmt.Sprint("gui/", os.Getuid()) }

func (launchAgent) check(ctx context.Context) error {
	_, err := call(ctx, "", "launchctl", "print", launchdDomain())
	return err
}

// unload fails if the agent is not loaded, which is what is wanted.
func (launchAgent) unload(ctx context.Context) {
	_, _ = call(ctx, "", "launchctl", "bootout", launchdDomain()+"/"+launchdLabel)
}

func (a launchAgent) add(ctx context.Context, files []File) error {
	if err := write(files[0], 0o644); err != nil {
		return err
	}
	a.unload(ctx)
	_, err := call(ctx, "", "launchctl", "bootstrap", launchdDomain(), string(a))
	return err
}

func (a launchAgent) remove(ctx context.Context) ([]string, error) {
	if a.isActive(ctx) {
		a.unload(ctx)
	}
	return removeFiles(string(a))
}

func (a launchAgent) isActive(context.Context) bool { return exists(string(a)) }

func (launchAgent) advice() []string {
	return []string{"An agent runs while you are logged in. A run that is missed while the Mac sleeps is made up for when it wakes."}
}
