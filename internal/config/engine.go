package config

// ContextEngine names the plugin that OpenClaw gives its conversations to, or is empty if openclaw.json does not say.
func (c Config) ContextEngine() string {
	return dig[string](c.host.config, "plugins", "slots", "contextEngine")
}
