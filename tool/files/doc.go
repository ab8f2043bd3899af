// Package files provides tools that read, list, patch and delete files in one
// folder, the root. A path is relative to the root, or is an absolute one inside it. None
// leaves it, whether by ".." or through a symbolic link.
// None of them touches signoff's own ledger or configuration file.
//
// Hard links and mounts inside the root count as inside. An approval binds the operation, the
// folder that the root leads to, the arguments, and what the preview saw.
//
// # Changes after a preview
//
// If a file changes, appears or goes away after its preview, the call fails and changes nothing. A
// change is one of mode, size, modification time, a link's target or, in a file of up to 16 MiB,
// content. A file that an approver's edit brings in must not have changed since that edit. A call
// that a rule or an "always" allowed has no preview, and acts on what it finds.
//
// Within one process, patches and deletions take turns, so the second of two patches that were
// previewed on one file fails. Other programs are not locked out: a write of theirs between the
// last check and the rename is lost.
package files
