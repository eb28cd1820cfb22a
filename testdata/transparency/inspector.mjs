// Opens an inspector of its own.
import { open, url } from 'node:inspector';
import report from './report.cjs';
import work from './work.cjs';

await report([() => void open(0), () => url().startsWith('ws://127.0.0.1:'), () => open(0)]);
work();
