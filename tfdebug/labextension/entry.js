// JupyterLab loads a prebuilt extension as a container with `init` and `get`. This one is written by hand, so that no
// bundler is needed. The files are not in a folder called `static`, which browsers would be told to cache for ever.
(() => {
  const here = document.currentScript.src;
  let sharedScope;

  // JupyterLab's own copy of one of its packages.
  async function shared(name) {
    const versions = Object.values(sharedScope[name]);
    const factory = await (versions.find((version) => version.loaded) ?? versions[0]).get();
    return factory();
  }

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.tfdebug = {
    init(scope) {
      sharedScope = scope;
    },
    async get() {
      const { pluginFor } = await import(new URL("plugin.js", here));
      const plugin = pluginFor(await shared("@jupyterlab/notebook"));
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
