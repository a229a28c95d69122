package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

func writeTarGz(w io.Writer, date time.Time, entries []entry) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, e := range withFolders(entries) {
		header := &tar.Header{Name: e.name, Mode: int64(e.mode.Perm()), ModTime: date, Uname: "root", Gname: "root", Format: tar.FormatGNU}
		switch e.mode.Type() {
		case fs.ModeDir:
			header.Typeflag = tar.TypeDir
		case fs.ModeSymlink:
			header.Typeflag, header.Linkname = tar.TypeSymlink, string(e.data)
		default:
			header.Size = int64(len(e.data))
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.data[:header.Size]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// withFolders sorts the entries and puts each folder before its content, which
// dpkg needs.
func withFolders(entries []entry) []entry {
	all := slices.Clone(entries)
	for _, e := range entries {
		for folder := path.Dir(e.name); folder != "."; folder = path.Dir(folder) {
			all = append(all, entry{name: folder + "/", mode: fs.ModeDir | 0o755})
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(all, func(a, b entry) bool { return a.name == b.name })
}

func writeZip(w io.Writer, date time.Time, entries []entry) error {
	archive := zip.NewWriter(w)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: date}
		header.SetMode(e.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
