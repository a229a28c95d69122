package perf

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestWrittenEventsAreReadBack(t *testing.T) {
	type contents struct {
		Tasks    []Task
		Mappings []Mapping
		Samples  []Sample
		BuildIDs map[string][]byte
	}
	want := contents{
		Tasks: []Task{{Time: 1, PID: 7, TID: 7, Parent: 5}, {Time: 2, PID: 7, TID: 7, Parent: NoID, Name: []byte("8 letter")}},
		Mappings: []Mapping{
			{Time: 3, PID: 7, TID: 8, Start: 0x4000, Size: 0x2000, Offset: 0x1000, Executable: true, Path: []byte("/a b"), BuildID: []byte{1, 2, 0}},
			{Time: 4, PID: 7, TID: 8, Start: 0x9000, Size: 0x1000, Executable: true, Path: []byte("//anon")},
		},
		BuildIDs: map[string][]byte{"/a b": {1, 2, 0}},
	}
	for i := range uint64(2 * roundRecords) {
		want.Samples = append(want.Samples, Sample{Time: 5 + i, PID: 7, TID: 8, Weight: 1, IP: 0x4000 + i,
			Stack: []uint64{0x4000 + i, 0x5000}, Branches: []Branch{{0x4100, 0x4000 + i}, {0x4200, 0x4080}}})
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "perf.data"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w := NewWriter(file, true)
	for _, task := range want.Tasks {
		w.Task(&task)
	}
	for _, m := range want.Mappings {
		w.Mapping(&m)
	}
	for _, s := range want.Samples {
		w.Sample(&s)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}

	got := contents{BuildIDs: map[string][]byte{}}
	summary, err := NewDecoder(1).Read(t.Context(), file, Handler{
		BuildID: func(path string, id []byte) { got.BuildIDs[path] = slices.Clone(id) },
		Task: func(task *Task) {
			c := *task
			c.Name = slices.Clone(c.Name)
			got.Tasks = append(got.Tasks, c)
		},
		Mapping: func(m *Mapping) {
			c := *m
			c.Path, c.BuildID = slices.Clone(c.Path), slices.Clone(c.BuildID)
			got.Mappings = append(got.Mappings, c)
		},
		Sample: func(_ int, s *Sample) {
			c := *s
			c.Event, c.Stack, c.Branches = nil, slices.Clone(c.Stack), slices.Clone(c.Branches)
			got.Samples = append(got.Samples, c)
		},
	})
	if err != nil || summary.Unfinished {
		t.Fatalf("%v, %+v", err, summary)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b Sample) bool { return a.Time < b.Time })); diff != "" {
		t.Error(diff)
	}
}
