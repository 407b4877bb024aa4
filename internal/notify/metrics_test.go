package notify

import (
	"path/filepath"
	"testing"
)

func TestAMetricsFileThatCannotBeWrittenIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "lcmd.prom")
	errs := Targets{MetricsFile: path}.Send(t.Context(), News{})
	if len(errs) != 1 || errs[0].Error() != "could not report to LCMD_METRICS_FILE: cannot write "+path+": no such file or directory" {
		t.Error(errs)
	}
}
