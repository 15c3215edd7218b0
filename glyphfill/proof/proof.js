
"use strict";

// Each font size in pixels, with its character count.
const RUNNING_TEXT_SIZES = [[72, 15], [48, 44], [32, 68], [24, 92], [16, 150], [12, 150]];
const TILES_PER_PAGE = 120;

const getElement = (id) => document.getElementById(id);
const formatCount = (number) => number.toLocaleString("en");
const pageData = JSON.parse(getElement("page-data").textContent);
const sampleCharacters = new Set(pageData.samples);
const generatedCharacters = new Set(pageData.generated);
const rankedCharacters = [...pageData.ranked];

function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function getCharacterClass(character) {
  if (generatedCharacters.has(character)) return "generated";
  const isInvisible = /[\s\p{Default_Ignorable_Code_Point}]/u.test(character);
  return sampleCharacters.has(character) || isInvisible ? "sample" : "missing";
}

// One span for each run of the same class, to keep the DOM small for long text.
function createTextRuns(characters) {
  const runs = document.createDocumentFragment();
  for (const character of characters) {
    const className = getCharacterClass(character);
    if (runs.lastChild?.className === className) runs.lastChild.firstChild.appendData(character);
    else runs.append(createElement("span", className, character));
  }
  return runs;
}

function renderRunningText() {
  for (const [size, length] of RUNNING_TEXT_SIZES) {
    const text = createElement("p", "specimen", createTextRuns([...pageData.runningText].slice(0, length)));
    text.lang = "zh";
    text.style.fontSize = `${size}px`;
    getElement("sizes").append(createElement("span", "caption", `${size} px`), text);
  }
  getElement("interleaved").hidden = !pageData.interleaved;
  getElement("interleaved").querySelector("p").append(createTextRuns(pageData.interleaved));
}

function renderPreview() {
  getElement("preview").style.fontSize = `${getElement("size").value}px`;
  getElement("preview").replaceChildren(createTextRuns(getElement("typed").value));
}

function renderCharsetCounts() {
  for (const charset of pageData.charsetCounts) {
    const barSegments = [charset.samples, charset.generated].map((glyphCount) => {
      const span = createElement("span", "");
      span.style.width = `${(100 * glyphCount) / charset.total}%`;
      return span;
    });
    const missingCount = charset.total - charset.samples - charset.generated;
    const counts = [charset.total, charset.samples, charset.generated, missingCount];
    const cellContents = [...counts.map(formatCount), createElement("div", "bar", ...barSegments)];
    const cells = cellContents.map((content) => createElement("td", "", content));
    getElement("charset-counts").append(createElement("tr", "", createElement("th", "", charset.name), ...cells));
  }
  for (const reason of ["damaged", "retained", "unsupported"]) {
    getElement(reason).hidden = !pageData[reason];
    getElement(reason).querySelector("p").textContent = pageData[reason];
  }
}

function renderPage(requestedPageNumber) {
  const pageCount = Math.max(Math.ceil(rankedCharacters.length / TILES_PER_PAGE), 1);
  const pageNumber = Math.min(Math.max(Math.trunc(requestedPageNumber) || 1, 1), pageCount);
  const firstRank = (pageNumber - 1) * TILES_PER_PAGE;
  getElement("page-number").value = pageNumber;
  getElement("page-count").textContent = pageCount;
  getElement("previous").disabled = pageNumber === 1;
  getElement("next").disabled = pageNumber === pageCount;
  const characters = rankedCharacters.slice(firstRank, firstRank + TILES_PER_PAGE);
  getElement("tiles").replaceChildren(...characters.map((c, index) => createTile(c, firstRank + index)));
  renderSelection();
}

function createTile(character, rank) {
  const percent = pageData.confidencePercent[rank];
  const caption = createElement("span", "caption", `${character} ${percent}`);
  caption.classList.toggle("low-confidence", percent < pageData.lowConfidencePercent);
  const button = createElement("button", "tile", createElement("span", "specimen", character), caption);
  button.value = character;
  button.title = `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  button.onclick = () => {
    const redrawInput = getElement("redraw");
    const text = redrawInput.value;
    redrawInput.value = text.includes(character) ? text.replaceAll(character, "") : text + character;
    renderSelection();
  };
  return button;
}

function renderSelection() {
  const selectedCharacters = new Set(getElement("redraw").value.replace(/\s/g, ""));
  for (const button of getElement("tiles").children) {
    button.setAttribute("aria-pressed", selectedCharacters.has(button.value));
  }
  getElement("redraw-count").textContent = formatCount(selectedCharacters.size);
  getElement("copy-status").textContent = "";
}

async function copyRedrawList() {
  getElement("redraw").select();
  try {
    await navigator.clipboard.writeText(getElement("redraw").value);
    getElement("copy-status").textContent = "Copied.";
  } catch {
    getElement("copy-status").textContent = "The list is selected. Press Ctrl+C or ⌘C.";
  }
}

// No text is rendered until the font has loaded, so that a fallback font cannot be mistaken for it.
async function initialisePage() {
  getElement("summary").textContent =
    `${formatCount(sampleCharacters.size)} of your own glyphs, ${formatCount(generatedCharacters.size)} generated`;
  try {
    const fontFace = new FontFace("Proof", `url(data:font/sfnt;base64,${getElement("font").textContent})`);
    document.fonts.add(await fontFace.load());
  } catch {
    getElement("font-error").hidden = false;
  }
  getElement("typed").value = [...pageData.runningText].slice(0, 9).join("");
  getElement("redraw").value = pageData.toRedraw;
  getElement("review").hidden = !rankedCharacters.length;
  renderRunningText();
  renderPreview();
  renderCharsetCounts();
  renderPage(1);
}

getElement("typed").oninput = getElement("size").oninput = renderPreview;
getElement("redraw").oninput = renderSelection;
getElement("copy").onclick = copyRedrawList;
getElement("page-number").onchange = () => renderPage(getElement("page-number").valueAsNumber);
getElement("previous").onclick = () => renderPage(getElement("page-number").valueAsNumber - 1);
getElement("next").onclick = () => renderPage(getElement("page-number").valueAsNumber + 1);
initialisePage();
