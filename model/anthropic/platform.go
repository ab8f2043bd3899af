package anthropic

import (
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/provider"
)

// vertexSamplingVersion is Vertex AI's name for samplingVersion.
const vertexSamplingVersion = "vertex-2023-10-16"

// vertexModel matches the names that can be part of a path.
var vertexModel = lazy.Regexp(`^\w[\w.@-]*$`)

func (c Config) onVertex() bool { return c.Vertex != Vertex{} }

func (c Config) onBedrock() bool { return c.BedrockRegion != "" }

func (c Config) onPlatform() bool { return c.onVertex() || c.onBedrock() }

// vendor returns who sells the model, and on Vertex AI the project's path.
func (c Config) vendor() (seller provider.Vendor, vertexPath string, err error) {
	switch {
	case c.onVertex() && c.onBedrock():
		return seller, "", provider.Permanent("both Vertex and BedrockRegion are set: choose one")
	case c.onVertex():
		return provider.Vertex(c.Vertex.Project, c.Vertex.Location)
	case c.onBedrock():
		seller, err = provider.Bedrock(c.BedrockRegion, "anthropic")
		return seller, "", err
	}
	return vendor, "", nil
}

// routeToVertex moves the model from the body to the path, and the version from a header to the body.
func (s *server) routeToVertex(post *provider.Post, body provider.Object) error {
	name := member[string](body, "model")
	if !vertexModel().MatchString(name) {
		return provider.Permanent("%q is not the name of a Claude model on Vertex AI: write it like claude-sonnet-4-6", name)
	}
	delete(body, "model")
	method := ":rawPredict"
	if post.Streamed {
		method = ":streamRawPredict"
	}
	post.Endpoint = s.Endpoint("v1/" + s.vertexPath + "/publishers/anthropic/models/" + name + method)

	version := post.Header.Get("Anthropic-Version")
	post.Header.Del("Anthropic-Version")
	if version == samplingVersion {
		version = vertexSamplingVersion
	}
	if body["anthropic_version"] == nil {
		body["anthropic_version"] = version
	}
	return nil
}
