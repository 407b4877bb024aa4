package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"lcmd/internal/admin"
	"lcmd/internal/config"
	"lcmd/internal/display"
	"lcmd/internal/payloads"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/repair"
)

// withPatience gives a command that changes conversations the --wait flag.
func withPatience(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Duration("wait", 0, "how long to wait for a conversation to be quiet (default 15m at a terminal, else 0)")
	return cmd
}

func withOperator(cmd *cobra.Command, forChange bool, use func(admin.Operator) error) error {
	return withState(cmd, forChange, func(cfg config.Config, st *state.State) error {
		o := admin.Operator{Config: cfg, State: st, Log: display.Logger(cmd.ErrOrStderr(), cfg.LogLevel)}
		if cmd.Flags().Changed("wait") {
			o.Patience, _ = cmd.Flags().GetDuration("wait")
		} else if display.IsTerminal(cmd.ErrOrStderr()) {
			o.Patience = 15 * time.Minute
		}
		return use(o)
	})
}

func newStatusCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "status",
		Short:   "Show the last and next run, and how full contexts and memory files are",
		Example: "  lcmd status\n  lcmd status --json | jq .warnings",
		Args:    arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withOperator(cmd, toRead, func(o admin.Operator) error {
				now := time.Now()
				status, err := o.Status(cmd.Context(), now)
				if err != nil {
					return err
				}
				return showVerdict(cmd, !status.Failed(), status, func(s display.Style) string { return s.Status(status, now) })
			})
		},
	})
}

func newDoctorCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Audit the database, the model, git and file permissions",
		Long: "doctor audits lineage, contexts, counters, search rows and large files, and checks the model, git and file permissions.\n" +
			"It exits with 1 on damage. Without --fix it writes nothing.",
		Example: "  lcmd doctor\n  lcmd doctor --fix    mend what lineage proves; `lcmd undo` takes it back",
		Args:    arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withOperator(cmd, fix, func(o admin.Operator) error {
				checkup, err := o.Doctor(cmd.Context(), fix)
				if err != nil {
					return err
				}
				return showVerdict(cmd, checkup.OK, checkup, func(s display.Style) string { return s.Checkup(checkup) })
			})
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "mend what lineage proves")
	return withJSON(withPatience(cmd))
}

func newBackupCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "backup PATH",
		Short: "Copy the database and its large files, while the gateway runs",
		Long: "backup writes a consistent copy of the database to a new file with mode 0600, or into a folder under a dated name.\n" +
			"The large files that it names go to a folder beside it, COPY.lcm-files.\n" +
			"The copy holds every message, and so every secret that was ever said in one.",
		Example: "  lcmd backup ~/lcm-copy.db\n  lcmd backup ~/backups/",
		Args:    arguments(cobra.ExactArgs(1)),
		RunE: configured(func(cmd *cobra.Command, args []string, cfg config.Config) (err error) {
			db, err := repair.Open(cmd.Context(), cfg.DatabasePath, store.Options{ReadOnly: true})
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, db.Close()) }()
			path := args[0]
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				path = filepath.Join(path, time.Now().UTC().Format("lcm-20060102-150405.db"))
			}
			copied, err := payloads.Backup(cmd.Context(), db, cfg.LargeFilesDir, path)
			if err != nil {
				return err
			}
			return showVerdict(cmd, copied.IsWhole(), copied, func(display.Style) string { return describeBackup(db.Path(), copied) })
		}),
	})
}

func describeBackup(database string, c payloads.Copy) string {
	text := display.Safe(fmt.Sprintf("Copied %s to %s (%s).", database, c.Path, humanize.Bytes(uint64(c.Bytes)))) + "\n"
	if c.Files > 0 {
		files, size := english.Plural(c.Files, "large file", ""), humanize.Bytes(uint64(c.FileBytes))
		text += display.Safe(fmt.Sprintf("Copied %s to %s (%s). Keep the two together.", files, c.Folder, size)) + "\n"
	}
	if faults := len(c.Lost) + len(c.Damaged); faults > 0 {
		text += fmt.Sprintf("The backup is not whole: %s lost or damaged. `lcmd doctor` names the cure.\n",
			english.Plural(faults, "large file is", "large files are"))
	}
	if c.Unseen > 0 {
		text += fmt.Sprintf("It lacks %s of the gateway's, whose folder was not found. LCM_LARGE_FILES_DIR names it.\n",
			english.Plural(c.Unseen, "large file", ""))
	}
	return text
}
