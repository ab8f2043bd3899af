package files_test

import (
	"context"
	"fmt"
	"log"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/tool/files"
)

func ExamplePatch() {
	const patch = `{"patch": "--- /dev/null\n+++ b/hello.txt\n@@\n+Hello\n"}`
	agent := &signoff.Agent{
		Model: modeltest.Script(modeltest.Calls(modeltest.Call("patch_file", patch))),
		Tools: []*signoff.Tool{files.Patch(".", signoff.AlwaysAsk)},
	}
	run, err := new(signoff.Runner).Run(context.Background(), agent, "Say hello.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(run.Pending()[0].Preview)
	// Output:
	// --- /dev/null
	// +++ b/hello.txt
	// @@ -0,0 +1,1 @@
	// +Hello
}
