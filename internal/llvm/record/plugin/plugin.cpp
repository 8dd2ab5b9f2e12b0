// weighbridge's pass plugin. It adds no pass: it watches opt's and reports what
// each one changed. weighbridge embeds this source and compiles it, as one
// unit, against the user's LLVM.
#include "llvm/Config/llvm-config.h"

#include "recorder.h"

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "weighbridge", "1", [](llvm::PassBuilder &Builder) {
            const char *Wrapper = getenv("WEIGHBRIDGE_SOCKET");
            if (!Wrapper || !*Wrapper) {
              new weighbridge::Recorder(Builder, -1); // never freed: its value handles must outlive the module
              return;
            }
            // Nothing tells a plugin that the pipeline has ended. But the tool then
            // destroys its callbacks, before it generates code, and this one owns the recorder.
            auto Owned = std::make_shared<weighbridge::Recorder>(Builder, atoi(Wrapper));
            Builder.getPassInstrumentationCallbacks()->registerAnalysesClearedCallback([Owned](llvm::StringRef) {});
          }};
}
