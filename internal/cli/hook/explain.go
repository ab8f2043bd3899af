package hook

import (
	"cmp"
	"context"
	"maps"
	"os"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/ledger"
)

// AsProposed returns a call under signoff's names as the hook would propose it: with its paths
// resolved, and with what the guard has to say. Unless its data names others, its project and its
// folder are the current one.
func AsProposed(ctx context.Context, call ledger.Call) (ledger.Call, error) {
	here, err := os.Getwd()
	if err != nil {
		return call, err
	}
	d := verbatim(call.Tool, objectOf([]byte(call.Args)))
	if d.args == nil || !d.isWhole() { // the tool's schema says what is wrong
		return call, nil
	}
	project := cmp.Or(call.Data[hooktool.ProjectKey], here)
	c, err := claude.resolve(d, &event{Session: "none", Folder: cmp.Or(call.Data[hooktool.FolderKey], project)}, project)
	if err != nil {
		return call, err
	}
	p := c.toProposal(ctx)
	data := map[string]string{}
	maps.Copy(data, call.Data)
	maps.Copy(data, p.Data)
	call.Args, call.Data = p.Args, data
	return call, nil
}
