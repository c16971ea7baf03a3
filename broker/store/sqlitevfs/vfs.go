// Package sqlitevfs is the system's file layer for SQLite with two changes. It keeps deleted rows
// out of the unused parts of a database file, and it writes the write-ahead log in few system calls.
package sqlitevfs

import (
	"sync"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite is C translated to Go, so its pointers are addresses outside Go's heap, and its callbacks take a thread's state first.
type (
	openFunc     = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	fileFunc     = func(tls *libc.TLS, file uintptr) int32
	transferFunc = func(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32
	truncateFunc = func(tls *libc.TLS, file uintptr, size int64) int32
	syncFunc     = func(tls *libc.TLS, file uintptr, flags int32) int32
	sizeFunc     = func(tls *libc.TLS, file, size uintptr) int32
	lockFunc     = func(tls *libc.TLS, file uintptr, first, count, flags int32) int32
)

// extension is what this VFS keeps for an open file. It lies behind the system's own state.
type extension struct {
	// methods are those that SQLite calls, and system is the address of the system's.
	methods sqlite3.Tsqlite3_io_methods
	system  uintptr
	// partner is the address of a database's open log, or of a log's database.
	partner uintptr
	pending pendingWrites
}

var (
	// system is the default VFS.
	system          uintptr
	extensionOffset uintptr
)

// Name registers the VFS and returns its name.
var Name = sync.OnceValue(func() string {
	const name, alignment = "broker", 8
	tls := libc.NewTLS()
	defer tls.Close()
	system = sqlite3.Xsqlite3_vfs_find(tls, 0)
	vfs := *at[sqlite3.Tsqlite3_vfs](system)
	extensionOffset = (uintptr(vfs.FszOsFile) + alignment - 1) &^ (alignment - 1)
	vfs.FszOsFile = int32(extensionOffset + unsafe.Sizeof(extension{}))
	vfs.FzName, vfs.FxOpen = permanent(tls, [len(name) + 1]byte([]byte(name+"\x00"))), addressOf[openFunc](open)
	sqlite3.Xsqlite3_vfs_register(tls, permanent(tls, vfs), 0)
	return name
})

func open(tls *libc.TLS, _, name, file uintptr, flags int32, outFlags uintptr) int32 {
	code := funcAt[openFunc](at[sqlite3.Tsqlite3_vfs](system).FxOpen)(tls, system, name, file, flags, outFlags)
	if code != sqlite3.SQLITE_OK || flags&(sqlite3.SQLITE_OPEN_MAIN_DB|sqlite3.SQLITE_OPEN_WAL) == 0 {
		return code
	}
	opened, own := at[sqlite3.Tsqlite3_file](file), extensionOf(file)
	*own = extension{methods: *at[sqlite3.Tsqlite3_io_methods](opened.FpMethods), system: opened.FpMethods}
	opened.FpMethods = file + extensionOffset
	if flags&sqlite3.SQLITE_OPEN_WAL != 0 {
		gatherWrites(file, sqlite3.Xsqlite3_database_file_object(tls, name))
	} else {
		own.methods.FxWrite = addressOf[transferFunc](writeBlanked)
	}
	return code
}

func extensionOf(file uintptr) *extension { return at[extension](file + extensionOffset) }

func systemMethods(file uintptr) *sqlite3.Tsqlite3_io_methods {
	return at[sqlite3.Tsqlite3_io_methods](extensionOf(file).system)
}

// permanent copies a value without Go pointers to memory that is never freed.
func permanent[Value any](tls *libc.TLS, value Value) uintptr {
	address := sqlite3.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(value)))
	*at[Value](address) = value
	return address
}

func at[Value any](address uintptr) *Value { return *(**Value)(unsafe.Pointer(&address)) }

// addressOf takes a function that is declared at the top level, whose value never moves.
func addressOf[Func any](f Func) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

func funcAt[Func any](address uintptr) Func { return *(*Func)(unsafe.Pointer(&address)) }
