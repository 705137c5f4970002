// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the page, and again whatever a change of the state, the size or the theme concerns.
import {comparison, summary} from './data.js';
import {remembered} from './dom.js';
import {forgetPictures} from './pictures.js';
import {currentSelection} from './selection.js';
import {followState, state} from './state.js';
import {hideTooltip} from './tooltip.js';
import {drawBar, setUpBar} from './view_bar.js';
import {drawDomains, drawSettings} from './view_domains.js';
import {drawExits} from './view_exits.js';
import {drawFlames, setUpFlames} from './view_flames.js';
import {drawFunctions} from './view_functions.js';
import {drawHeader} from './view_header.js';
import {drawPanel} from './view_panel.js';
import {drawTimeline} from './view_timeline.js';

/**
 * The result is given all that the drawing depends on, and draws only if some of that has changed.
 * @param {() => void} draw
 * @returns {(...causes: unknown[]) => void}
 */
const onChange = draw => remembered(draw);

const settingsView = onChange(() => comparison && drawSettings(comparison.settings));
const domainsView = onChange(() => drawDomains(currentSelection().weights));
const functionsView = onChange(() => drawFunctions(currentSelection()));
const panelView = onChange(() => drawPanel(currentSelection()));
const exitsView = onChange(() => summary && summary.exits && drawExits(summary.exits));

let currentLook = {};

function drawPage() {
	const selection = currentSelection();
	const {sorts, chosen, search} = state;

	hideTooltip();
	drawBar();
	settingsView(sorts.settings);
	domainsView(selection, sorts.domains);
	functionsView(selection, search, chosen, sorts.functions);
	panelView(selection, search, chosen, state.root, state.inverted, state.wholeCode, sorts.callers, sorts.callees);
	exitsView(selection, sorts);
	// These two measure the page, so they come last.
	drawTimeline(currentLook);
	drawFlames(currentLook);
}

function changeLook() {
	currentLook = {};
	forgetPictures();
	drawPage();
}

drawHeader();
setUpBar();
setUpFlames();
followState(drawPage);
window.onresize = changeLook;
matchMedia('(prefers-color-scheme: dark)').onchange = changeLook;
