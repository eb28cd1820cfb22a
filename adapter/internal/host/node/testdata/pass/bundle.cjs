// A module as webpack's eval devtools write it.
const local = 'a direct eval sees this';
eval("{/*\u0073end evaluated*/\nconsole.log(local, new Error().stack);\n//# sourceURL=webpack-internal:///./page.js\n}");
