// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph's card: its tools, what it says of its marks, and the zoom by the pointer or by the keys.
import {pathTo, THIN_FRAMES} from './boxes.js';
import {describeChange} from './change.js';
import {CHANGE_COLOURS, LAYER_COLOURS} from './colours.js';
import {comparison} from './data.js';
import {button, byId, element, legend, onChange, refill, swatch} from './dom.js';
import {boxName, FLAME_PITCH, paintLevels} from './flame_paint.js';
import {flamesOfState, samplesOf} from './flames.js';
import {RowCanvas} from './rows.js';
import {deepestStack, domainOf, frames, isFunction} from './stacks.js';
import {state, update} from './state.js';
import {hideTooltip, showTooltip} from './tooltip.js';
import {shownModes} from './view_domains.js';
import {count, counted, percent} from './words.js';

/**
 * @typedef {import('./boxes.js').Box} FlameBox
 * @typedef {import('./boxes.js').Graph} Graph
 * @typedef {import('./flames.js').Flames} Flames
 */

const flameHost = byId('flames');
/** @type {RowCanvas} */
const flameRows = new RowCanvas(flameHost, (pen, first, end) =>
	paintLevels(pen, flames(), flames().graph.levels.slice(first, end), flameRows.width),
);
const flames = () => flamesOfState(flameRows.width);

/** The frames of the keyboard's cursor, which outlive a graph. */
let cursorPath = /** @type {number[]} */ ([]);

/** @param {FlameBox} box */
function describeBox(box) {
	const {graph, marks} = flames();
	const samples = samplesOf(box);
	const wholes = graph.selection.sums;
	const image =
		box.frame >= 0 && frames[box.frame].image ? [element('div', '', `in ${frames[box.frame].image}`)] : [];
	const size = comparison
		? describeChange(samples, wholes)
		: `${counted(samples[0], 'sample')}, ${percent(samples[0], wholes[0])}`;
	const within = marks
		.filter(({hidden}) => hidden.has(box))
		.map(({hidden, colour}) =>
			element(
				'div',
				'',
				swatch(colour),
				`${percent(hidden.get(box) || 0, box.width)} of them are marked`,
			),
		);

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
	update({
		zoom: cursorPath,
		chosen: box.frame >= 0 && isFunction(box.frame) ? {frame: box.frame, domain} : state.chosen,
	});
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
	showTooltip(
		describeBox(box),
		flameRows.moveCursor(box.depth, box.left * flameRows.width, box.width * flameRows.width),
	);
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
	const kinds = comparison
		? Object.entries(CHANGE_COLOURS)
		: shownModes.map((name, mode) => [name, LAYER_COLOURS[mode]]);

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
		button(
			label,
			label,
			() => update({inverted, zoom: inverted === state.inverted ? state.zoom : []}),
			state.inverted === inverted,
		);
	const width = (/** @type {string} */ label, /** @type {string} */ side) =>
		button(label, label, () => update({width: side}), state.width === side);

	return [
		...(graph.zoomed.parent ? [button('unzoom', 'Reset zoom', () => update({zoom: []}))] : []),
		...(state.root ? [button('unroot', 'All stacks', () => update({root: null, zoom: []}))] : []),
		...(comparison
			? [
					element(
						'span',
						'group',
						'Widths of ',
						width('Both', ''),
						width('Before', 'before'),
						width('After', 'after'),
					),
				]
			: []),
		element('span', 'group', direction('Top down', false), direction('Inverted', true)),
	];
}

/**
 * How much a mark has, and how much of that cannot be seen as boxes.
 * @param {Graph} graph
 * @param {Flames['marks'][0]} mark
 */
function describeMark(graph, {kind, colour, all, inZoom, hidden}) {
	const thin = [...hidden.values()].reduce((sum, share) => sum + share * graph.whole, 0);
	const outside = all - inZoom;
	const amount = (/** @type {number} */ part) => (comparison ? percent(part, all) : count(part));
	const whole = comparison
		? `${percent(all, graph.all)} of the graph`
		: `${counted(all, 'sample')}, ${percent(all, graph.selection.sums[0])}`;
	const parts = [
		all ? whole : 'not in this graph',
		...(thin ? [`${amount(thin)} in frames too thin to draw, marked below their parents`] : []),
		...(outside > 0 ? [`${amount(outside)} outside the zoom`] : []),
	];

	return element(
		'span',
		kind,
		swatch(colour),
		`${kind === 'match' ? 'Matches' : 'The chosen function'}: ${parts.join('; ')}.`,
	);
}

/** Scroll to the widest place that is marked, or else to the zoom. */
function revealMarks() {
	const {graph, marks} = flames();
	const mark = marks.pop();
	const widthOf = (/** @type {FlameBox} */ box) =>
		mark ? mark.hidden.get(box) || (mark.boxes.has(box) ? box.width : 0) : 0;
	const inView = graph.levels.slice(graph.zoomed.depth).flat();
	const widest = inView.reduce((best, box) => (widthOf(box) > widthOf(best) ? box : best));

	flameRows.reveal(Math.min(widest.depth + 3, graph.levels.length - 1));
	flameRows.reveal(widest.depth);
}

const revealOnChange = onChange(revealMarks);
const paintOnChange = onChange(() => flameRows.paint());

/** @param {object} look another object whenever the size or the theme has changed */
export function drawFlames(look) {
	const {graph, marks} = flames();
	const isEmpty = !graph.all;
	const below = state.inverted ? 'Below each function are its callers.' : 'Below each function is what it calls.';

	byId('flames-hint').textContent = isEmpty
		? 'There is no busy sample in what is chosen.'
		: `${below} Choose a frame to zoom to it.`;
	refill(byId('flames-tools'), flameTools(graph));
	byId('marks').replaceChildren(...(isEmpty ? [] : marks.map(mark => describeMark(graph, mark))));
	flameRows.setRows(isEmpty ? 0 : graph.levels.length, FLAME_PITCH);
	revealOnChange(graph, state.chosen, state.search);
	paintOnChange(graph, state.chosen, state.search, look);
}
