package wrap

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"weighbridge/internal/bug"
	"weighbridge/internal/ir"
	"weighbridge/internal/runlog"
)

var (
	errNotRegular = errors.New("it is neither a regular file nor a pipe on standard input")
	errTooLarge   = fmt.Errorf("it is larger than %d MiB", ir.MaxFileSize>>20)
)

// readInputs reads the tool's files before it can overwrite them, and returns what it is to have as standard input.
func (r *recording) readInputs(files namedFiles) (stdin *os.File) {
	for _, word := range files.others {
		if data, err := readRegular(word); err == nil && !isStdin(word) {
			r.contents[word] = data
		} else if word == files.input && !isStdin(word) {
			r.Gap = &runlog.Gap{Reason: runlog.UnreadInput, Detail: word + ": " + err.Error()}
		}
	}
	if !isStdin(files.input) {
		r.Input = r.absolute(files.input)
		return os.Stdin
	}
	stdin, err := r.readStdin()
	if err != nil {
		r.Gap = &runlog.Gap{Reason: runlog.UnreadInput, Detail: "standard input: " + err.Error()}
		return os.Stdin
	}
	return stdin
}

func isStdin(word string) bool {
	return word == runlog.Stdin || word == "/dev/stdin" || word == "/dev/fd/0"
}

// readStdin reads a file without moving its offset. A pipe can be read only once, so the tool gets a copy.
func (r *recording) readStdin() (forTool *os.File, err error) {
	info, err := os.Stdin.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		forTool, feed, err := os.Pipe()
		if err == nil {
			r.piped = &pipedInput{feed: feed, whole: make(chan []byte, 1)}
			r.StdinPipe, r.Derived = pipeOf(os.Stdin), true
		}
		return forTool, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	r.Input = stdinFileOf(os.Getpid())
	r.Derived = r.Input == ""
	offset, err := os.Stdin.Seek(0, io.SeekCurrent)
	if err == nil {
		r.contents[runlog.Stdin], err = readFrom(os.Stdin, offset, info.Size())
	}
	return os.Stdin, err
}

// readRegular opens nothing but a regular file: to open a named pipe is to take part in it.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readFrom(file, 0, info.Size())
}

func readFrom(file *os.File, offset, end int64) ([]byte, error) {
	if end-offset > ir.MaxFileSize {
		return nil, errTooLarge
	}
	data := make([]byte, max(0, end-offset))
	_, err := file.ReadAt(data, offset)
	return data, err
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// pipeOf returns the inode of a pipe, or 0 for any other file.
func pipeOf(file *os.File) uint64 {
	info, err := file.Stat()
	if err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// pipedInput copies this process's standard input to the tool.
type pipedInput struct {
	feed  *os.File
	whole chan []byte // gets the input before the tool sees its end; nil if it is too large
}

func (r *recording) startCopying() {
	if r.piped != nil {
		bug.Go(r.piped.copy)
	}
}

func (p *pipedInput) copy() {
	defer p.feed.Close()
	data, err := io.ReadAll(io.TeeReader(io.LimitReader(os.Stdin, ir.MaxFileSize+1), p.feed))
	switch {
	case err != nil: // the tool has stopped reading
	case len(data) > ir.MaxFileSize:
		p.whole <- nil
		_, _ = io.Copy(p.feed, os.Stdin)
	default:
		p.whole <- data
	}
}

// keepFiles puts what the tool read into the log. It waits for no input that the tool did not wait for.
func (r *recording) keepFiles() {
	if r.piped != nil {
		select {
		case data := <-r.piped.whole:
			if r.contents[runlog.Stdin] = data; data == nil {
				r.Gap = &runlog.Gap{Reason: runlog.UnreadInput, Detail: "standard input: " + errTooLarge.Error()}
			}
		default:
			if r.Status == 0 && r.Signal == 0 {
				r.Gap = &runlog.Gap{Reason: runlog.UnreadInput, Detail: "the tool ended before its standard input did"}
			}
		}
	}
	if r.Gap != nil {
		return
	}
	r.Files = map[string]runlog.Blob{}
	for word, data := range r.contents {
		blob, err := r.log.Put(data)
		if err != nil {
			r.Files, r.Gap = nil, &runlog.Gap{Reason: runlog.Unwritten, Detail: err.Error()}
			return
		}
		r.Files[word] = blob
	}
}
