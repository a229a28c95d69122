package perf

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"profsmith/internal/parallel"
	"profsmith/internal/textfile"
)

// ErrNotRecording is the cause of the error for a file of another kind.
var ErrNotRecording = errors.New("neither a perf.data file nor the output of perf script")

// A Decoder reads recordings, one at a time, and reuses its buffers.
type Decoder struct {
	workers  int
	buffers  bufferPool
	hexPairs *hexPairs // built for the first text
}

// NewDecoder returns a decoder with that many workers, or one for each core if
// workers is 0.
func NewDecoder(workers int) *Decoder { return &Decoder{workers: parallel.Workers(workers)} }

// Read passes the recording in r to h. The recording is perf.data, in file or
// pipe mode, or perf script text, and may be compressed with gzip or zstd.
//
// Reading is fastest if r is also an [io.ReaderAt] and an [io.Seeker], as a
// regular file is. Otherwise a perf.data in file mode passes through a
// temporary file, because what its samples need comes after them.
func (d *Decoder) Read(ctx context.Context, r io.Reader, h Handler) (Summary, error) {
	h.fillIn()
	in := newInput(r, h.Progress)
	in, closeInput, err := decompress(in)
	if err != nil {
		return Summary{}, err
	}
	defer closeInput()

	head := in.head()
	switch {
	case bytes.HasPrefix(head, []byte(fileMagic)):
		h.Begin(Data)
		return d.readData(ctx, in, &h)
	case bytes.HasPrefix(head, []byte("2ELIFREP")):
		return Summary{}, errors.New("perf.data from a big-endian machine is not supported; pass the output of perf script")
	case bytes.HasPrefix(head, []byte("PERFFILE")):
		return Summary{}, errors.New("perf.data of version 1 is not supported; pass the output of perf script")
	case len(head) > 0 && head[0] >= utf8.RuneSelf: // Perhaps a byte order mark.
		in = streamInput(textfile.NewReader(in.reader()))
	}
	h.Begin(Script)
	return d.readScript(ctx, in, &h)
}

func (h *Handler) fillIn() {
	ignore(&h.Begin)
	ignore(&h.Mapping)
	ignore(&h.Task)
	ignore(&h.Settle)
	ignore(&h.Progress)
	if h.BuildID == nil {
		h.BuildID = func(string, []byte) {}
	}
	if h.Sample == nil {
		h.Sample = func(int, *Sample) {}
	}
}

// ignore makes a nil function one that does nothing.
func ignore[T any](f *func(T)) {
	if *f == nil {
		*f = func(T) {}
	}
}

// An input is a file, which can be read anywhere, or else a stream.
type input struct {
	file     *io.SectionReader
	progress func(int64) // for bytes of file; a stream reports its own
	stream   *bufio.Reader
}

func newInput(r io.Reader, progress func(int64)) input {
	if f, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		start, startErr := f.Seek(0, io.SeekCurrent)
		end, endErr := f.Seek(0, io.SeekEnd)
		if startErr == nil && endErr == nil && end > start {
			return input{file: io.NewSectionReader(f, start, end-start), progress: progress}
		}
	}
	return streamInput(progressReader{r, progress})
}

func streamInput(r io.Reader) input { return input{stream: bufio.NewReader(stickyReader(r))} }

// head returns enough of the input's start to tell its format. An error is
// left for the reads that follow.
func (in input) head() []byte {
	if in.file == nil {
		head, _ := in.stream.Peek(pipeHeaderSize)
		return head
	}
	head := make([]byte, pipeHeaderSize)
	n, _ := in.file.ReadAt(head, 0)
	return head[:n]
}

// reader returns the input as a stream.
func (in input) reader() io.Reader {
	if in.file == nil {
		return in.stream
	}
	return progressReader{in.file, in.progress}
}

// spool copies a stream to a temporary file, which remove deletes.
func (in input) spool() (file input, remove func(), err error) {
	f, err := os.CreateTemp("", "perf-*.data")
	if err == nil {
		_ = os.Remove(f.Name()) // Where an open file can be removed, no signal leaves it behind.
		remove = func() {
			_ = f.Close()
			_ = os.Remove(f.Name())
		}
		var size int64
		if size, err = io.Copy(f, in.stream); err == nil {
			return input{file: io.NewSectionReader(f, 0, size), progress: func(int64) {}}, remove, nil
		}
		remove()
	}
	return input{}, nil, fmt.Errorf("copying the stream to a temporary file: %w", err)
}

// decompress undoes gzip or zstd compression of the whole input.
func decompress(in input) (plain input, release func(), err error) {
	const readSize = 64 << 10
	switch head := in.head(); {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		r, err := gzip.NewReader(bufio.NewReaderSize(in.reader(), readSize))
		if err != nil {
			return input{}, nil, decompressionError(err)
		}
		return streamInput(decompressingReader{r}), func() {}, nil
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18")): // pzstd writes the latter.
		r, err := newZstdReader(bufio.NewReaderSize(in.reader(), readSize))
		if err != nil {
			return input{}, nil, decompressionError(err)
		}
		return streamInput(decompressingReader{r}), r.Close, nil
	}
	return in, func() {}, nil
}

// newZstdReader returns a decoder that reads from r only when it must.
func newZstdReader(r io.Reader) (*zstd.Decoder, error) {
	const maxWindow = 128 << 20 // what zstd's highest level uses
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

func decompressionError(err error) error {
	return fmt.Errorf("the compressed data is damaged or cut off (%w); copy the file again", err)
}

type decompressingReader struct{ io.Reader }

func (r decompressingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = decompressionError(err)
	}
	return n, err
}

type progressReader struct {
	io.Reader
	progress func(int64)
}

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.progress(int64(n))
	return n, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// stickyReader repeats r's first error, which a look ahead would otherwise use up.
func stickyReader(r io.Reader) io.Reader {
	var err error
	return readerFunc(func(p []byte) (n int, _ error) {
		if err == nil {
			n, err = r.Read(p)
		}
		return n, err
	})
}
