package sqlitevfs

import (
	"encoding/binary"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite appends each page to its write-ahead log with two system calls. Here adjoining writes wait in a buffer until
// the transaction's last page has come, or the connection does anything else with the log.

// gatherBytes is just below the most that SQLite hands to one system call.
const gatherBytes = 127 << 10

// pendingWrites are those of one transaction: size bytes in a buffer, which belong at an offset of the log.
type pendingWrites struct {
	buffer uintptr
	size   int32
	offset int64
	// committing is set from the header of the last page on. Readers will soon be told of the pages, so nothing more may wait.
	committing bool
	// failure is the code of a flush that failed. SQLite took those writes for done, so the transaction must not commit.
	failure int32
}

// gatherWrites sets up a log that was just opened.
func gatherWrites(log, database uintptr) {
	own, partner := extensionOf(log), extensionOf(database)
	own.partner, partner.partner = database, log
	own.methods.FxWrite, own.methods.FxRead = addressOf[transferFunc](writeLog), addressOf[transferFunc](readLog)
	own.methods.FxSync, own.methods.FxTruncate = addressOf[syncFunc](syncLog), addressOf[truncateFunc](truncateLog)
	own.methods.FxFileSize, own.methods.FxClose = addressOf[sizeFunc](sizeOfLog), addressOf[fileFunc](closeLog)
	partner.methods.FxShmLock = addressOf[lockFunc](lockLog)
}

func writeLog(tls *libc.TLS, log, data uintptr, size int32, offset int64) int32 {
	p := &extensionOf(log).pending
	if offset != p.offset+int64(p.size) || p.size+size > gatherBytes {
		if code := flush(tls, log); code != sqlite3.SQLITE_OK {
			return code
		}
		p.offset = offset
	}
	if p.buffer == 0 {
		if p.buffer = sqlite3.Xsqlite3_malloc(tls, gatherBytes); p.buffer == 0 {
			return sqlite3.SQLITE_IOERR_NOMEM
		}
	}
	// A page has at most 64 KiB, so it fits.
	written := unsafe.Slice(at[byte](data), size)
	copy(unsafe.Slice(at[byte](p.buffer), gatherBytes)[p.size:p.size+size], written)
	if p.size += size; p.committing {
		return flush(tls, log)
	}
	p.committing = isCommitHeader(written)
	return sqlite3.SQLITE_OK
}

// isCommitHeader recognizes the header of a transaction's last page, which alone has the database's size.
func isCommitHeader(written []byte) bool {
	const headerBytes = 24
	return len(written) == headerBytes && binary.BigEndian.Uint32(written[4:]) != 0
}

func flush(tls *libc.TLS, log uintptr) int32 {
	p := &extensionOf(log).pending
	if p.size > 0 && p.failure == sqlite3.SQLITE_OK {
		p.failure = funcAt[transferFunc](systemMethods(log).FxWrite)(tls, log, p.buffer, p.size, p.offset)
	}
	p.size = 0
	return p.failure
}

func afterFlush(tls *libc.TLS, log uintptr, call func(system *sqlite3.Tsqlite3_io_methods) int32) int32 {
	if code := flush(tls, log); code != sqlite3.SQLITE_OK {
		return code
	}
	return call(systemMethods(log))
}

func readLog(tls *libc.TLS, log, data uintptr, size int32, offset int64) int32 {
	return afterFlush(tls, log, func(m *sqlite3.Tsqlite3_io_methods) int32 {
		return funcAt[transferFunc](m.FxRead)(tls, log, data, size, offset)
	})
}

func syncLog(tls *libc.TLS, log uintptr, flags int32) int32 {
	return afterFlush(tls, log, func(m *sqlite3.Tsqlite3_io_methods) int32 { return funcAt[syncFunc](m.FxSync)(tls, log, flags) })
}

func truncateLog(tls *libc.TLS, log uintptr, size int64) int32 {
	return afterFlush(tls, log, func(m *sqlite3.Tsqlite3_io_methods) int32 { return funcAt[truncateFunc](m.FxTruncate)(tls, log, size) })
}

func sizeOfLog(tls *libc.TLS, log, size uintptr) int32 {
	return afterFlush(tls, log, func(m *sqlite3.Tsqlite3_io_methods) int32 { return funcAt[sizeFunc](m.FxFileSize)(tls, log, size) })
}

func closeLog(tls *libc.TLS, log uintptr) int32 {
	own := extensionOf(log)
	sqlite3.Xsqlite3_free(tls, own.pending.buffer)
	extensionOf(own.partner).partner, own.pending = 0, pendingWrites{}
	return funcAt[fileFunc](systemMethods(log).FxClose)(tls, log)
}

// lockLog is a method of the database. Writes that still wait when a writer lets go of the log were rolled back,
// and are dropped, since the next writer's pages take their place.
func lockLog(tls *libc.TLS, database uintptr, first, count, flags int32) int32 {
	const writerLock = 0
	if log := extensionOf(database).partner; log != 0 && first == writerLock && flags&sqlite3.SQLITE_SHM_UNLOCK != 0 {
		p := &extensionOf(log).pending
		*p = pendingWrites{buffer: p.buffer}
	}
	return funcAt[lockFunc](systemMethods(database).FxShmLock)(tls, database, first, count, flags)
}
