package sqlitevfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// secure_delete overwrites a row where it lies. But when SQLite rebuilds a B-tree page, it leaves earlier copies of the rows
// that it moved in the page's unallocated region, which lies between the cell pointers and the cells, and those outlast a delete.
// SQLite never reads that region, so it can be zeroed whenever a page goes to the file. https://sqlite.org/fileformat.html has the layout.
// The write-ahead log is written as it is, because its pages have checksums.

// mostPages is the size from which a file is left alone. An overflow or freelist page begins with a page's number,
// which from twice this size on can look like the type of a B-tree page.
const mostPages = 1 << 24

// remains returns a B-tree page's unallocated region if that holds anything. It returns nil for other pages,
// and for the file's first, which has only the schema.
func remains(page []byte) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	header := 8
	switch page[0] {
	case leafIndex, leafTable:
	case interiorIndex, interiorTable:
		header = 12
	default:
		return nil
	}
	from, to := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if from >= to || to > len(page) || bytes.Count(page[from:to], []byte{0}) == to-from {
		return nil
	}
	return page[from:to]
}

// writeBlanked is given whole pages, since SQLite writes nothing else to a database file.
func writeBlanked(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32 {
	const smallestPage = 512
	if size >= smallestPage && offset%int64(size) == 0 {
		if stale := remains(unsafe.Slice(at[byte](data), size)); stale != nil && shorterThan(tls, file, mostPages*int64(size)) {
			clear(stale)
		}
	}
	return funcAt[transferFunc](systemMethods(file).FxWrite)(tls, file, data, size, offset)
}

func shorterThan(tls *libc.TLS, file uintptr, limit int64) bool {
	const int64Bytes = 8
	size := tls.Alloc(int64Bytes)
	defer tls.Free(int64Bytes)
	return funcAt[sizeFunc](systemMethods(file).FxFileSize)(tls, file, size) == sqlite3.SQLITE_OK && *at[int64](size) < limit
}

// Sweep blanks each page of a file that was written without the VFS. Nothing else may write to the file meanwhile.
// A crash does no harm, since no byte that SQLite reads changes.
func Sweep(file *os.File, pageSize int) error {
	info, err := file.Stat()
	if err != nil || info.Size()/int64(pageSize) >= mostPages {
		return err
	}
	pages := make([]byte, 128*pageSize)
	for offset := int64(0); offset < info.Size(); offset += int64(len(pages)) {
		size, err := file.ReadAt(pages, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		for at := 0; at+pageSize <= size; at += pageSize {
			page := pages[at : at+pageSize]
			if stale := remains(page); stale != nil {
				clear(stale)
				if _, err := file.WriteAt(page, offset+int64(at)); err != nil {
					return err
				}
			}
		}
	}
	return file.Sync()
}
