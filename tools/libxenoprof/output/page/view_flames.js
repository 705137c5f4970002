// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph: paints its boxes and their marks, and zooms by the pointer or by the keys.
import {ALL_FRAMES, BoxSums, Graph, pathTo, THIN_FRAMES} from './boxes.js';
import {describeChange} from './change.js';
import {CHANGE_COLOURS, changeColour, CHOSEN_COLOUR, FADED_COLOURS, LAYER_COLOURS, MATCH_COLOUR, resolveColour} from './colours.js';
import {comparison} from './data.js';
import {button, byId, element, legend, refill, remembered, swatch} from './dom.js';
import {searchFrames} from './functions.js';
import {markFinder} from './marks.js';
import {placed, RowCanvas} from './rows.js';
import {currentSelection} from './selection.js';
import {deepestStack, domainOf, frames, isFunction, LAYER, nrStacks, stacksOf} from './stacks.js';
import {state, update} from './state.js';
import {hideTooltip, showTooltip} from './tooltip.js';
import {shownModes} from './view_domains.js';
import {count, counted, percent} from './words.js';

/** @typedef {import('./boxes.js').Box} FlameBox */

const FLAME_PITCH = 19;
/** In pixels: of a box, of one that gets a label, and of the mark of frames that are too thin to draw. */
const [LEAST_BOX, LEAST_LABEL, LEAST_MARK] = [2, 26, 3];

const flameHost = byId('flames');
const flameRows = new RowCanvas(flameHost, paintFlames);

/** The frames of the keyboard's cursor, which outlive a graph. */
let cursorPath = /** @type {number[]} */ ([]);

const sideSums = (comparison ? [0, 1] : [0]).map(() => new BoxSums());
const [findMatches, findChosen] = [markFinder(), markFinder()];

const layOut = remembered((/** @type {import('./selection.js').Selection} */ selection, /** @type {string} */ view, /** @type {number} */ pixels) => {
	const graph = new Graph(selection, JSON.parse(view), LEAST_BOX / pixels);

	sideSums.forEach((sums, side) => sums.fill(graph.tree.order, graph.tree.root, selection.weights.sides[side], graph.stacks));
	return graph;
});

/** @param {FlameBox} box */
const samplesOf = box => /** @type {import('./selection.js').Pair} */ (sideSums.map(sums => sums.of(box)));

const onlyFrame = remembered((/** @type {number} */ frame) => new Uint8Array(frames.length).fill(1, frame, frame + 1));

/**
 * @param {Graph} graph
 * @param {import('./state.js').FunctionRef} chosen
 */
function markChosen(graph, {frame, domain}) {
	const {lo, hi} = stacksOf(domain);

	return findChosen(graph, onlyFrame(frame), lo, hi);
}

/** The graph as the state has it. The later of its marks is painted over the earlier. */
function flames() {
	const {inverted, root, zoom, width} = state;
	const graph = layOut(currentSelection(), JSON.stringify({inverted, root, zoom, width}), flameRows.width);
	const matches = state.search ? findMatches(graph, searchFrames(state.search), 0, nrStacks) : null;
	const chosen = state.chosen && markChosen(graph, state.chosen);
	const marks = [
		...matches ? [{...matches, colour: MATCH_COLOUR, kind: 'match'}] : [],
		...chosen ? [{...chosen, colour: CHOSEN_COLOUR, kind: 'chosen'}] : [],
	];

	// A function that the graph has been brought to is easy to find.
	const isLookedFor = state.chosen !== null && !root && graph.zoomed.frame !== state.chosen.frame;

	return {graph, marks, isFaded: matches !== null || isLookedFor};
}

/** @param {FlameBox} box */
function boxName({frame}) {
	if (frame < 0)
		return frame === ALL_FRAMES ? 'all' : 'Frames that are too thin to draw';
	return frames[frame].name;
}

/**
 * @param {ReturnType<flames>} shown
 * @param {FlameBox} box
 */
function plainColour({graph, isFaded}, box) {
	if (comparison)
		return changeColour(samplesOf(box), graph.selection.sums);
	return (isFaded ? FADED_COLOURS : LAYER_COLOURS)[box.frame < 0 ? LAYER.domain : frames[box.frame].layer];
}

/**
 * A box of thin frames is half as high, and each mark in it is as wide as its samples, but wide enough to see.
 * @param {CanvasRenderingContext2D} pen
 * @param {ReturnType<flames>} shown
 * @param {FlameBox[]} level
 * @param {number} pixels
 */
function paintThin(pen, {marks}, level, pixels) {
	const thin = level.filter(({frame}) => frame === THIN_FRAMES);
	const top = level[0].depth * FLAME_PITCH;

	pen.fillStyle = resolveColour('var(--others)');
	for (const box of thin)
		pen.fillRect(box.left * pixels, top, box.width * pixels, FLAME_PITCH / 2);
	for (const {hidden, colour} of marks)
		for (const box of thin.filter(each => hidden.has(each))) {
			const width = Math.max(LEAST_MARK, (hidden.get(box) || 0) * pixels);
			const left = Math.min(box.left * pixels, pixels - width);

			pen.fillStyle = colour;
			pen.fillRect(left, top, width, FLAME_PITCH - 1);
			pen.strokeRect(left, top + 0.5, width, FLAME_PITCH - 2);
		}
}

/** @type {import('./rows.js').Painter} */
function paintFlames(pen, first, end) {
	const shown = flames();
	const pixels = flameRows.width;
	const labels = [];

	pen.strokeStyle = '#141a22';
	for (const level of shown.graph.levels.slice(first, end)) {
		for (const box of level.filter(({frame}) => frame !== THIN_FRAMES)) {
			const mark = shown.marks.filter(({boxes}) => boxes.has(box)).pop();
			const [left, top, width] = [box.left * pixels, box.depth * FLAME_PITCH, box.width * pixels - 1];

			// In a diff, a marked box keeps its colour within a border.
			pen.fillStyle = mark ? mark.colour : plainColour(shown, box);
			pen.fillRect(left, top, width, FLAME_PITCH - 1);
			if (mark && comparison && width > 8) {
				pen.fillStyle = plainColour(shown, box);
				pen.fillRect(left + 3, top + 3, width - 6, FLAME_PITCH - 7);
			}
			if (mark)
				pen.strokeRect(left, top + 0.5, width, FLAME_PITCH - 2);
			if (width >= LEAST_LABEL) {
				const kind = `frame ${mark ? mark.kind : ''} ${box.depth < shown.graph.zoomed.depth ? 'outer' : ''}`;

				labels.push(placed(element('div', kind, boxName(box)), left, top, width, FLAME_PITCH - 1));
			}
		}
		paintThin(pen, shown, level, pixels);
	}
	return labels;
}

/** @param {FlameBox} box */
function describeBox(box) {
	const {graph, marks} = flames();
	const samples = samplesOf(box);
	const wholes = graph.selection.sums;
	const image = box.frame >= 0 && frames[box.frame].image ? [element('div', '', `in ${frames[box.frame].image}`)] : [];
	const size = comparison ? describeChange(samples, wholes) : `${counted(samples[0], 'sample')}, ${percent(samples[0], wholes[0])}`;
	const within = marks.filter(({hidden}) => hidden.has(box)).map(({hidden, colour}) =>
		element('div', '', swatch(colour), `${percent(hidden.get(box) || 0, box.width)} of them are marked`));

	return [element('b', '', boxName(box)), ...image, element('div', '', size), ...within];
}

/**
 * Zoom to it, and choose its function.
 * @param {FlameBox} target
 */
function openBox(target) {
	const box = target.frame === THIN_FRAMES && target.parent ? target.parent : target;
	const {graph} = flames();
	const isOfOneDomain = !state.inverted && !state.root;
	const domain = isOfOneDomain ? domainOf(graph.tree.order[box.node.lo]) : (state.root || state).domain;

	cursorPath = pathTo(box);
	update({zoom: cursorPath, chosen: box.frame >= 0 && isFunction(box.frame) ? {frame: box.frame, domain} : state.chosen});
}

/** @param {MouseEvent} event */
function boxAt(event) {
	const {x, row} = flameRows.pointOf(event);
	const share = x / flameRows.width;

	return (flames().graph.levels[row] || []).find(({left, width}) => share >= left && share < left + width);
}

function cursorBox() {
	let box = flames().graph.root;

	for (const wanted of cursorPath) {
		const child = box.children.find(({frame}) => frame === wanted);

		if (!child)
			break;
		box = child;
	}
	return box;
}

/** @param {FlameBox} box */
function showFlameCursor(box) {
	cursorPath = pathTo(box);
	showTooltip(describeBox(box), flameRows.moveCursor(box.depth, box.left * flameRows.width, box.width * flameRows.width));
}

/**
 * Returns whether it is a key of the graph's.
 * @param {string} key
 */
function takeFlameKey(key) {
	const {graph} = flames();
	const box = cursorBox();
	const level = graph.levels[box.depth];
	/** @type {Record<string, FlameBox | null | undefined>} */
	const moves = {
		ArrowUp: box.parent,
		ArrowDown: box.children[0],
		ArrowLeft: level[level.indexOf(box) - 1],
		ArrowRight: level[level.indexOf(box) + 1],
		Home: graph.root,
	};

	if (key in moves)
		cursorPath = pathTo(moves[key] || box);
	else if (key === 'Enter' || key === ' ')
		openBox(box);
	else if (key === 'Escape' || key === 'Backspace')
		update({zoom: key === 'Escape' ? [] : pathTo(graph.zoomed).slice(0, -1)});
	else
		return false;
	return true;
}

export function setUpFlames() {
	const {content} = flameRows;
	const kinds = comparison ? Object.entries(CHANGE_COLOURS) : shownModes.map((name, mode) => [name, LAYER_COLOURS[mode]]);

	// Its height stays as it is, or the rest of the page would jump at each zoom.
	flameHost.style.setProperty('--needed', `${(deepestStack + 1) * FLAME_PITCH}px`);
	byId('flames-key').append(...legend(kinds.map(([name, colour]) => ({name, colour}))));
	content.onpointerleave = flameHost.onblur = hideTooltip;
	content.onpointermove = event => {
		const box = boxAt(event);

		content.style.cursor = box ? 'pointer' : '';
		if (box)
			showTooltip(describeBox(box), {x: event.clientX, y: event.clientY});
		else
			hideTooltip();
	};
	content.onclick = event => {
		const box = boxAt(event);

		if (box)
			openBox(box);
	};
	flameHost.onfocus = () => flameHost.matches(':focus-visible') && showFlameCursor(cursorBox());
	flameHost.onkeydown = event => {
		if (event.altKey || event.ctrlKey || event.metaKey || !takeFlameKey(event.key))
			return;
		event.preventDefault();
		showFlameCursor(cursorBox());
	};
}

/** @param {Graph} graph */
function flameTools(graph) {
	const direction = (/** @type {string} */ label, /** @type {boolean} */ inverted) =>
		button(label, label, () => update({inverted, zoom: inverted === state.inverted ? state.zoom : []}), state.inverted === inverted);
	const width = (/** @type {string} */ label, /** @type {string} */ side) => button(label, label, () => update({width: side}), state.width === side);

	return [
		...graph.zoomed.parent ? [button('unzoom', 'Reset zoom', () => update({zoom: []}))] : [],
		...state.root ? [button('unroot', 'All stacks', () => update({root: null, zoom: []}))] : [],
		...comparison ? [element('span', 'group', 'Widths of ', width('Both', ''), width('Before', 'before'), width('After', 'after'))] : [],
		element('span', 'group', direction('Top down', false), direction('Inverted', true)),
	];
}

/**
 * How much a mark has, and how much of that cannot be seen as boxes.
 * @param {Graph} graph
 * @param {ReturnType<flames>['marks'][0]} mark
 */
function describeMark(graph, {kind, colour, all, inZoom, hidden}) {
	const thin = [...hidden.values()].reduce((sum, share) => sum + share * graph.whole, 0);
	const outside = all - inZoom;
	const amount = (/** @type {number} */ part) => comparison ? percent(part, all) : count(part);
	const whole = comparison ? `${percent(all, graph.all)} of the graph` : `${counted(all, 'sample')}, ${percent(all, graph.selection.sums[0])}`;
	const parts = [
		all ? whole : 'not in this graph',
		...thin ? [`${amount(thin)} in frames too thin to draw, marked below their parents`] : [],
		...outside > 0 ? [`${amount(outside)} outside the zoom`] : [],
	];

	return element('span', kind, swatch(colour), `${kind === 'match' ? 'Matches' : 'The chosen function'}: ${parts.join('; ')}.`);
}

/** Scroll to the widest place that is marked, or else to the zoom. */
const revealMarks = remembered((/** @type {Graph} */ graph, /** @type {unknown} */ chosen, /** @type {string} */ search) => {
	const mark = flames().marks.pop();
	const widthOf = (/** @type {FlameBox} */ box) => mark ? mark.hidden.get(box) || (mark.boxes.has(box) ? box.width : 0) : 0;
	const inView = graph.levels.slice(graph.zoomed.depth).flat();
	const widest = inView.reduce((best, box) => widthOf(box) > widthOf(best) ? box : best);

	flameRows.reveal(Math.min(widest.depth + 3, graph.levels.length - 1));
	flameRows.reveal(widest.depth);
	return [chosen, search];
});

const paintOnce = remembered((/** @type {unknown[]} */ ...causes) => {
	flameRows.paint();
	return causes;
});

/** @param {object} look another object whenever the size or the theme has changed */
export function drawFlames(look) {
	const {graph, marks} = flames();
	const isEmpty = !graph.all;
	const below = state.inverted ? 'Below each function are its callers.' : 'Below each function is what it calls.';

	byId('flames-hint').textContent = isEmpty ? 'There is no busy sample in what is chosen.' : `${below} Choose a frame to zoom to it.`;
	refill(byId('flames-tools'), flameTools(graph));
	byId('marks').replaceChildren(...isEmpty ? [] : marks.map(mark => describeMark(graph, mark)));
	flameRows.setRows(isEmpty ? 0 : graph.levels.length, FLAME_PITCH);
	revealMarks(graph, state.chosen, state.search);
	paintOnce(graph, state.chosen, state.search, look);
}
