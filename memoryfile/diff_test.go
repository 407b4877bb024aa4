package memoryfile

import "testing"

func TestDiffHasTwoLinesOfContext(t *testing.T) {
	for _, tc := range []struct{ before, after, want string }{
		{"a\n", "a\r\n", ""},
		{"", "a", "@@ -1,0 +1,1 @@\n+a\n"},
		{"1\n2\n3\n4\n5\n6\n", "2\n3\n4\n5\n", "@@ -1,6 +1,4 @@\n-1\n 2\n 3\n 4\n 5\n-6\n"},
		{"1\n2\n3\n4\n5\n6\n7\n", "2\n3\n4\n5\n6\nx\n", "@@ -1,3 +1,2 @@\n-1\n 2\n 3\n@@ -5,3 +4,3 @@\n 5\n 6\n-7\n+x\n"},
	} {
		if got := Diff([]byte(tc.before), []byte(tc.after)); got != tc.want {
			t.Errorf("%q to %q:\n%s\nwant:\n%s", tc.before, tc.after, got, tc.want)
		}
	}
}
