const { forDownload, forUpload } = require('./src/settings.js');

forUpload(); // @upload
console.log(forDownload());
