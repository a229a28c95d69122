package perf

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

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
	return input{}, func() {}, fmt.Errorf("copying the stream to a temporary file: %w", err)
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
