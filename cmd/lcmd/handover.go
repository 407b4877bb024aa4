package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/files"
	"lcmd/internal/install"
)

// placesWritten lists where a command that root runs may create files, for files.Watch.
func placesWritten(cmd *cobra.Command, args []string) []string {
	if os.Geteuid() != 0 || cmd.Name() == "demo" {
		return nil
	}
	cfg, _ := config.Load(startEnvironment) // the command itself reports a wrong setting
	places := []string{cfg.StateDir, cfg.MetricsFile}
	// A database that is root's belongs to a gateway that runs as root, whoever owns the folder around it.
	if !files.IsRoots(cfg.DatabasePath) {
		places = append(places, cfg.DatabasePath, cfg.LargeFilesDir)
	}
	if output := cmd.Flag("output"); output != nil {
		places = append(places, output.Value.String())
	}
	switch cmd.Name() {
	case "install", "uninstall":
		places = append(places, install.Paths(cfg.Places)...)
	case "backup":
		places = append(places, backupPlace(args[0]))
	}
	return places
}

// backupPlace gives, for a folder, what the dated name of the copy starts with.
func backupPlace(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, "lcm-")
	}
	return path
}
