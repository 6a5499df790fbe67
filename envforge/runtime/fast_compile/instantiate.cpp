// SPDX-License-Identifier: MIT
// A gcc plugin that does what clang's -fpch-instantiate-templates does. gcc leaves the templates that a
// precompiled header uses to be instantiated by every file that includes it; after this pragma they are done.
// It declares what it needs, since gcc's plugin headers are seldom installed.
struct cpp_reader;
void instantiate_pending_templates(int retries);
void c_register_pragma(const char* space, const char* name, void (*handler)(cpp_reader*));

static void register_pragma(void*, void*) {
  c_register_pragma("envforge", "instantiate", [](cpp_reader*) { instantiate_pending_templates(0); });
}

extern "C" {
int plugin_is_GPL_compatible;
extern const char** plugin_event_name;
void register_callback(const char* plugin, int event, void (*callback)(void*, void*), void* data);

int plugin_init(void*, void*) {
  int event = 0;  // the numbers differ between releases
  while (__builtin_strcmp(plugin_event_name[event], "PLUGIN_PRAGMAS")) ++event;
  register_callback("instantiate", event, register_pragma, nullptr);
  return 0;
}
}
