const defaults = { retries: 3, headers: [] }; // @defaults

function settings(overrides) {
  return overrides ? { ...defaults, ...overrides } : defaults;
}

function forUpload() {
  const options = settings();
  options.retries = 0; // @retries
  options.headers.push('upload'); // @push
  return options;
}

function forDownload() {
  const options = settings();
  return options.retries; // @download
}

module.exports = { forUpload, forDownload };
