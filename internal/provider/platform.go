package provider

import (
	"cmp"
	"fmt"

	"github.com/signoff-go/signoff/internal/lazy"
)

// A region becomes part of a host's name, and a project part of a path.
var (
	soundRegion  = lazy.Regexp(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	soundProject = lazy.Regexp(`^[a-z0-9][a-z0-9.:-]*$`)
)

// Bedrock returns Amazon Bedrock in a region, as the vendor of the API at root.
func Bedrock(region, root string) (Vendor, error) {
	if !soundRegion().MatchString(region) {
		return Vendor{}, Permanent("%q is not a region of AWS: write it like us-east-1", region)
	}
	return Vendor{BaseURL: "https://bedrock-mantle." + region + ".api.aws/" + root, KeyEnvs: []string{"AWS_BEARER_TOKEN_BEDROCK"}}, nil
}

// Vertex returns Vertex AI as a vendor, and the path of a project's resources there.
// The default location is "global".
func Vertex(project, location string) (vendor Vendor, path string, err error) {
	location = cmp.Or(location, "global")
	if !soundProject().MatchString(project) {
		return Vendor{}, "", Permanent("%q is not the id of a Google Cloud project: write it like my-project", project)
	}
	if !soundRegion().MatchString(location) {
		return Vendor{}, "", Permanent("%q is not a location of Vertex AI: write it like global or us-east5", location)
	}
	switch location {
	case "global":
		vendor.BaseURL = "https://aiplatform.googleapis.com"
	case "us", "eu":
		vendor.BaseURL = "https://aiplatform." + location + ".rep.googleapis.com"
	default:
		vendor.BaseURL = "https://" + location + "-aiplatform.googleapis.com"
	}
	return vendor, fmt.Sprintf("projects/%s/locations/%s", project, location), nil
}
