package provider

import (
	"cmp"
	"slices"
)

// maxGroups bounds the requests that look for one bad file among several.
const maxGroups = 8

// trials returns the sets of files to try a refused request without, in order. The first
// request that succeeds is the turn, and is paid for, so the smallest losses come first.
func (f *FileFilter) trials(r *refusal) [][]sentFile {
	if len(f.sent) == 0 {
		return nil
	}
	binary := where(f.sent, func(file sentFile) bool { return file.kind() != textKind })
	named := namedIn(r.words(), binary)
	var trials [][]sentFile
	switch r.blame() {
	case blamesNoFile:
		return nil
	case blamesNothing:
		// The same request goes first, so that a passing fault costs no file.
		trials = append([][]sentFile{{}}, singly(f.untested(binary))...)
		trials = append(trials, f.untested(binary))
	case blamesContent:
		trials = append(singly(f.untested(named)), f.untested(named), named)
	case blamesKind:
		// A kind is noted as a whole, so it is tried as a whole.
		return distinct(append(byKind(named), binary, f.sent), blamesKind)
	case blamesSize:
		trials = f.makingRoom(r.words())
	}
	return distinct(append(trials, f.untested(f.sent), binary, f.sent), r.blame())
}

// makingRoom gives up older files before newer ones, unless one file is most of the load.
func (f *FileFilter) makingRoom(words string) [][]sentFile {
	files := namedIn(words, f.sent)
	var trials [][]sentFile
	total := 0
	for _, file := range files {
		total += len(file.Data)
	}
	largest := slices.MaxFunc(files, func(a, b sentFile) int { return cmp.Compare(len(a.Data), len(b.Data)) })
	if len(largest.Data) > total/4*3 {
		trials = append(trials, []sentFile{largest})
	}
	// Halving leaves room to spare, so the next file is not refused too.
	for kept := len(files) / 2; kept > 0; kept /= 2 {
		trials = append(trials, files[kept:])
	}
	return append(trials, f.untested(files), files)
}

// untested returns the files that the server has not taken before, or all if it has taken each.
func (f *FileFilter) untested(files []sentFile) []sentFile {
	return preferring(files, func(file sentFile) bool { return file.message >= f.answered })
}

// namedIn returns the files of the kind that an error names, or all if that tells nothing.
func namedIn(words string, files []sentFile) []sentFile {
	images, documents := namesImage().MatchString(words), namesDocument().MatchString(words)
	if images == documents {
		return files
	}
	return preferring(files, func(file sentFile) bool { return IsImage(file.File) == images })
}

// singly returns each file by itself, or in small groups if there are many.
func singly(files []sentFile) [][]sentFile {
	size := max(1, (len(files)+maxGroups-1)/maxGroups)
	return slices.Collect(slices.Chunk(files, size))
}

func byKind(files []sentFile) [][]sentFile {
	var trials [][]sentFile
	for len(files) > 0 {
		kind := files[0].kind()
		trials = append(trials, where(files, func(file sentFile) bool { return file.kind() == kind }))
		files = where(files, func(file sentFile) bool { return file.kind() != kind })
	}
	return trials
}

// distinct drops the trials that would repeat a request. Only an unexplained refusal is
// worth trying again with every file.
func distinct(trials [][]sentFile, b blame) [][]sentFile {
	var kept [][]sentFile
	for _, trial := range trials {
		repeats := slices.ContainsFunc(kept, func(earlier []sentFile) bool {
			return slices.EqualFunc(earlier, trial, func(a, b sentFile) bool { return a.place == b.place })
		})
		if !repeats && (len(trial) > 0 || b == blamesNothing) {
			kept = append(kept, trial)
		}
	}
	return kept
}

func where(files []sentFile, keep func(sentFile) bool) []sentFile {
	return slices.DeleteFunc(slices.Clone(files), func(file sentFile) bool { return !keep(file) })
}

// preferring is like where, but returns all the files rather than none.
func preferring(files []sentFile, keep func(sentFile) bool) []sentFile {
	if kept := where(files, keep); len(kept) > 0 {
		return kept
	}
	return files
}
