package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// givenVersion is set by make and by a release.
var givenVersion string

// version falls back on what Go took from git: the commit's tag, or else its time and hash.
func version() string {
	stamped := "0.0.0-devel"
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		stamped = info.Main.Version
	}
	return strings.TrimPrefix(cmp.Or(givenVersion, stamped), "v")
}

// platform names what a report of a fault needs besides the version.
func platform() string {
	parts := []string{runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if strings.Contains(dep.Path, "sqlite") {
				parts = append(parts, dep.Path+" "+dep.Version)
			}
		}
	}
	return strings.Join(parts, ", ")
}

// addVersion gives root --version, and a command that says the same.
func addVersion(root *cobra.Command) {
	line := fmt.Sprintf("lcmd %s (%s)\n", version(), platform())
	root.Version = version()
	root.SetVersionTemplate(line)
	root.Flags().Bool("version", false, "print the version")
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Example: "  lcmd version", Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), line)
			return err
		},
	})
}
