/** The API reference and the dashboard share these styles for colours, type and tables. */
export const THEME = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #101318);
  --card: light-dark(#ffffff, #191d24);
  --sunken: light-dark(#f0f2f5, #12151b);
  --line: light-dark(#dfe3e8, #2d333d);
  --edge: light-dark(#848d9a, #6b7584);
  --text: light-dark(#1a1f29, #e6e9ee);
  --muted: light-dark(#566070, #a0a9b6);
  --accent: light-dark(#3f46d4, #9fa6ff);
  --on-accent: light-dark(#ffffff, #101318);
  --good: light-dark(#0b6b3a, #63d394);
  --good-soft: light-dark(#ddf5e6, #12301f);
  --warn: light-dark(#7d4a00, #f2bd62);
  --warn-soft: light-dark(#fdefcf, #372a10);
  --bad: light-dark(#b01c2e, #ff9099);
  --bad-soft: light-dark(#fde5e7, #3d191d);
}
* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
}
h1 { font-size: 1.5rem; line-height: 1.25; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.05rem; margin: 0; }
h3 { font-size: 1rem; margin: 0; }
p { margin: 0; }
a { color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
code, pre { font: 0.87em/1.5 ui-monospace, "SF Mono", Menlo, Consolas, monospace; overflow-wrap: anywhere; }
pre { margin: 0; padding: 12px; border-radius: 6px; background: var(--sunken); white-space: pre-wrap; }
table { width: 100%; border-collapse: collapse; }
th { color: var(--muted); font-size: 0.82rem; font-weight: 600; }
th, td { padding: 9px 12px 9px 0; text-align: left; vertical-align: top; }
tbody tr { border-top: 1px solid var(--line); }
summary { cursor: pointer; }
.muted { color: var(--muted); }
.card { padding: 20px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; align-content: start; }
.badge {
  display: inline-block; padding: 1px 8px; border-radius: 5px; white-space: nowrap;
  background: var(--sunken); color: var(--muted); font-size: 0.82rem; font-weight: 600;
}
.good { background: var(--good-soft); color: var(--good); }
.warn { background: var(--warn-soft); color: var(--warn); }
.bad { background: var(--bad-soft); color: var(--bad); }
@media (max-width: 640px) { .card { padding: 14px; } }
`;
