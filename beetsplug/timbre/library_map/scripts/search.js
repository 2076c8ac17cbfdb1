// Finding tracks by words, whatever their case, accents and punctuation.

// Letters that Unicode does not split into a plain letter and an accent.
const PLAIN_LETTERS = { æ: "ae", ð: "d", đ: "d", ħ: "h", ı: "i", ł: "l", ø: "o", œ: "oe", ß: "ss", þ: "th", ς: "σ" };
const PUNCTUATION = /[\p{P}\p{S}ʻʼ]/gu;

function fold(text) {
  const bare = text.replace(PUNCTUATION, "").normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}\s]/gu, "");
  return bare.replace(/[^\0-\x7f]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

const textOf = (row) => [tracks.artist[row], tracks.title[row], tracks.album[row], ...genresOf(row)].join(" ");
const foldedTexts = [];

// A test of whether a track has the word. "hip-hop" is also found in "Hip Hop" and "HipHop".
function wordTest(word) {
  const parts = word.split(PUNCTUATION).map(fold).filter(Boolean);
  if (!parts.length) return (row) => textOf(row).includes(word); // Such as the band "!!!".
  const pattern = new RegExp(parts.join(" ?"));
  return (row) => pattern.test((foldedTexts[row] ??= fold(textOf(row))));
}

// The rows of the tracks that have all the words.
function search(text) {
  const tests = text.trim().split(/\s+/).map(wordTest);
  return allRows.filter((row) => tests.every((test) => test(row)));
}
