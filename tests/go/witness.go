// Witness checks a running ledger with Go's own note and tlog packages.
//
// Usage: witness URL VERIFIER_KEY EARLIER_CHECKPOINT_FILE CODE...
package main

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// ledger is a server's URL. It is also a tlog.TileReader.
type ledger string

func (l ledger) get(path string) []byte {
	response := must(http.Get(string(l) + path))
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		log.Fatalf("%s: %s", path, response.Status)
	}
	return must(io.ReadAll(response.Body))
}

// tile fetches by C2SP's path, which has no height and says "entries" where Go says "data".
func (l ledger) tile(tile tlog.Tile) []byte {
	return l.get("/log/" + strings.NewReplacer("tile/8/data/", "tile/entries/", "tile/8/", "tile/").Replace(tile.Path()))
}

func (l ledger) Height() int                     { return 8 }
func (l ledger) SaveTiles([]tlog.Tile, [][]byte) {}

func (l ledger) ReadTiles(tiles []tlog.Tile) (data [][]byte, err error) {
	for _, tile := range tiles {
		data = append(data, l.tile(tile))
	}
	return data, nil
}

func open(signed []byte, verifier note.Verifier) tlog.Tree {
	lines := strings.Split(must(note.Open(signed, note.VerifierList(verifier))).Text, "\n")
	if lines[0] != verifier.Name() {
		log.Fatalf("the origin is %s", lines[0])
	}
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

func main() {
	server, verifier := ledger(os.Args[1]), must(note.NewVerifier(os.Args[2]))
	earlier, tree := open(must(os.ReadFile(os.Args[3])), verifier), open(server.get("/log/checkpoint"), verifier)

	var consistency struct{ Hashes tlog.TreeProof }
	check(json.Unmarshal(server.get(fmt.Sprintf("/log/consistency?from=%d&to=%d", earlier.N, tree.N)), &consistency))
	check(tlog.CheckTree(consistency.Hashes, tree.N, tree.Hash, earlier.N, earlier.Hash))

	for _, code := range os.Args[4:] {
		var proof struct {
			Index             int64
			Entry, Checkpoint string
			Hashes            tlog.RecordProof
		}
		check(json.Unmarshal(server.get("/v1/replays/"+code+"/proof"), &proof))
		at, entry := open([]byte(proof.Checkpoint), verifier), must(hex.DecodeString(proof.Entry))
		check(tlog.CheckRecord(proof.Hashes, at.N, at.Hash, proof.Index, tlog.RecordHash(entry)))
	}

	// The reader checks every tile that it fetches against the root.
	hashes, index := tlog.TileHashReader(tree, server), int64(0)
	for index < tree.N {
		bundle := tlog.Tile{H: 8, L: -1, N: index / 256, W: 256}
		if left := tree.N - index; left < 256 {
			bundle.W = int(left)
		}
		for data := server.tile(bundle); len(data) > 0; index++ {
			end := 2 + int(binary.BigEndian.Uint16(data))
			if must(hashes.ReadHashes([]int64{tlog.StoredHashIndex(0, index)}))[0] != tlog.RecordHash(data[2:end]) {
				log.Fatalf("entry %d is not in the tree", index)
			}
			data = data[end:]
		}
	}
	fmt.Printf("accepted %d entries after %d, and %d proofs\n", index, earlier.N, len(os.Args)-4)
}
