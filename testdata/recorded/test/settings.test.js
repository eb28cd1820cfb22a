const assert = require('node:assert');
const { test } = require('node:test');
const { forDownload, forUpload } = require('../src/settings.js');

test('an upload is not retried', () => {
  assert.strictEqual(forUpload().retries, 0);
});

test('a download is retried', () => {
  assert.strictEqual(forDownload(), 3);
});
