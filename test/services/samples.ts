/** Parsing any of these and writing it again would change it, or a wrong encoding would. */
export const AWKWARD_DATA = [
  '{"name":"Conceição Açaí","note":"日本語 👩🏽‍🚀 🇧🇷"}',
  '{"order":9007199254740993123,"price":1.10,"tiny":1E-7}',
  String.raw`{"text":"a\"b\\c\/d\n\t\u0000\u00e7\ud83d\ude00","markup":"<a>&amp; + %20"}`,
  '{"z":1,"10":2,"2":3,"separator":"a\u2028b"}',
];

/** Svix's API keeps the white space of a raw payload. */
export const RAW_PAYLOAD = '{\r\n\t"name" : "São  João",\n  "order": 9007199254740993123\n}';

export const numbered = (count) => Array.from({ length: count }, (_, n) => `{"n":${n}}`);
