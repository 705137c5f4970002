// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the page, and again whatever a change of the state, the size or the theme concerns.
import {comparison, summary} from './data.js';
import {onChange} from './dom.js';
import {tally} from './functions.js';
import {forgetPictures} from './pictures.js';
import {currentSelection} from './selection.js';
import {followState, state} from './state.js';
import {drawInSteps} from './steps.js';
import {hideTooltip} from './tooltip.js';
import {drawBar, setUpBar} from './view_bar.js';
import {drawDomains, drawSettings} from './view_domains.js';
import {drawExits} from './view_exits.js';
import {drawFlames, setUpFlames} from './view_flames.js';
import {drawFunctions, markChosenRow} from './view_functions.js';
import {drawHeader} from './view_header.js';
import {drawPanel} from './view_panel.js';
import {drawTimeline} from './view_timeline.js';

/** Another object whenever the size or the theme has changed. */
let currentLook = {};

/**
 * @param {string} id
 * @param {() => void} draw
 * @param {() => unknown[]} causes all that the drawing depends on; it is done only if one of them has changed
 */
function view(id, draw, causes) {
	const drawOnChange = onChange(draw);

	return {id, draw: () => drawOnChange(...causes())};
}

const views = [
	view('bar', drawBar, () => [state]),
	view(
		'settings-card',
		() => comparison && drawSettings(comparison.settings),
		() => [state.sorts.settings],
	),
	view(
		'domains',
		() => drawDomains(currentSelection().weights),
		() => [currentSelection(), state.sorts.domains],
	),
	view(
		'time-card',
		() => drawTimeline(currentLook),
		() => [state, currentLook],
	),
	view(
		'flames-card',
		() => drawFlames(currentLook),
		() => [state, currentLook],
	),
	view(
		'functions-card',
		() => tally(currentSelection().weights),
		() => [currentSelection()],
	),
	view(
		'functions-card',
		() => drawFunctions(currentSelection()),
		() => [currentSelection(), state.search, state.sorts.functions],
	),
	view('functions-card', markChosenRow, () => [state.chosen]),
	view(
		'panel',
		() => drawPanel(currentSelection()),
		() => [
			currentSelection(),
			state.search,
			state.chosen,
			state.root,
			state.inverted,
			state.wholeCode,
			state.sorts.callers,
			state.sorts.callees,
		],
	),
	view(
		'exits-card',
		() => summary && summary.exits && drawExits(summary.exits),
		() => [currentSelection(), state.sorts],
	),
];

function drawPage() {
	hideTooltip();
	drawInSteps(views);
}

function changeLook() {
	currentLook = {};
	forgetPictures();
	drawPage();
}

drawHeader();
setUpBar();
setUpFlames();
// At first all at once, so that nothing moves when it is on the screen.
views.forEach(({draw}) => draw());
followState(drawPage);
window.onresize = changeLook;
matchMedia('(prefers-color-scheme: dark)').onchange = changeLook;
