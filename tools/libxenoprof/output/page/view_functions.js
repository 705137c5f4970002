// SPDX-License-Identifier: GPL-2.0-or-later
// The table of functions, in the chosen domain, range of time and search.
import {changeColumn, diffColumns, frameLabel, numberColumn} from './columns.js';
import {comparison} from './data.js';
import {byId, remembered} from './dom.js';
import {functionRows, searchFrames, tally} from './functions.js';
import {domainName, domainRanges, frames} from './stacks.js';
import {state, update} from './state.js';
import {drawTable, markChosenRows} from './table.js';
import {count, percent} from './words.js';

/**
 * @typedef {import('./selection.js').Selection} Selection
 * @typedef {import('./state.js').FunctionRef} FunctionRef
 */

const listed = new Int32Array(functionRows.frame.length);

/**
 * @param {Selection} selection
 * @param {string} search
 */
function findFunctions({weights, domain}, search) {
	const [first, second] = tally(weights).map(({total}) => total);
	const matches = search ? searchFrames(search) : null;
	const {frame, domains} = functionRows;
	const {lo, hi} =
		domain === null ? {lo: 0, hi: frame.length} : (domains.get(domain) || {rows: {lo: 0, hi: 0}}).rows;
	let nrRows = 0;

	for (let row = lo; row < hi; row++)
		if ((first[row] > 0 || (comparison && second[row] > 0)) && (!matches || matches[frame[row]]))
			listed[nrRows++] = row;
	return listed.subarray(0, nrRows);
}

/** The rows that the table lists. */
export const listFunctions = remembered(findFunctions);

/**
 * Returns a function that gives each row's place in the order of one text of its frame's.
 * @param {'name' | 'image'} key
 */
const ranksBy = key =>
	remembered(() => {
		const texts = [...new Set(frames.map(frame => frame[key]))].sort();
		const places = new Map(texts.map((text, place) => [text, place]));
		const ranks = Int32Array.from(frames, frame => places.get(frame[key]) || 0);
		const ofRows = new Int32Array(functionRows.frame.length);

		for (let row = 0; row < ofRows.length; row++)
			ofRows[row] = ranks[functionRows.frame[row]];
		return ofRows;
	});

const [nameRanks, imageRanks] = [ranksBy('name'), ranksBy('image')];

/** @param {number} row */
export const refOfRow = row => ({frame: functionRows.frame[row], domain: functionRows.domain[row]});

/**
 * The graph is to show it, wherever that was zoomed to.
 * @param {FunctionRef} chosen
 */
export function chooseFunction(chosen) {
	update({chosen, root: state.root && chosen, zoom: []});
	byId('panel-head').scrollIntoView({block: 'nearest'});
}

/**
 * @param {Selection} selection
 * @returns {import('./table.js').Column<number>[]}
 */
function figureColumns({weights, sums}) {
	const sides = tally(weights);
	const own = (/** @type {number} */ row, side = 0) => sides[side].own[row];
	const total = (/** @type {number} */ row, side = 0) => sides[side].total[row];
	const share = (/** @type {number} */ samples) => percent(samples, sums[0]);
	const late = (/** @type {number} */ row) => own(row, 1) / (own(row) || 1);
	const lateHint =
		'Ticks that waited for interrupts to be turned on. If many did, the time was spent in the callers.';

	if (comparison)
		return [...diffColumns(own, sums), changeColumn('total', 'With callees', total, sums)];
	return [
		{...numberColumn('self', 'Self', own, share, 'In the function itself'), keys: () => sides[0].own},
		{...numberColumn('samples', 'Samples', own, count, 'In the function itself'), keys: () => sides[0].own},
		...(weights.hasSecond
			? [numberColumn('late', 'Late', late, part => (part ? percent(part, 1) : '–'), lateHint)]
			: []),
		{...numberColumn('total', 'Total', total, share, 'With all that it calls'), keys: () => sides[0].total},
	];
}

/** @param {number} row */
function isChosen(row) {
	const {chosen} = state;

	return (
		chosen !== null &&
		chosen.frame === functionRows.frame[row] &&
		[null, functionRows.domain[row]].includes(chosen.domain)
	);
}

export const markChosenRow = () => markChosenRows('functions');

/** @param {Selection} selection */
export function drawFunctions(selection) {
	const frameOf = (/** @type {number} */ row) => frames[functionRows.frame[row]];
	const {search} = state;
	/** @type {import('./table.js').Column<number>[]} */
	const names = [
		{
			key: 'function',
			title: 'Function',
			kind: 'name',
			value: row => frameOf(row).name,
			keys: nameRanks,
			cell: row => frameLabel(functionRows.frame[row]),
		},
		{
			key: 'image',
			title: 'Image',
			kind: 'text',
			value: row => frameOf(row).image,
			keys: imageRanks,
			cell: row => frameOf(row).image,
		},
		{
			key: 'domain',
			title: 'Domain',
			kind: 'text',
			value: row => functionRows.domain[row],
			cell: row => domainName(functionRows.domain[row]),
		},
	];

	drawTable(byId('functions'), {
		id: 'functions',
		columns: [...figureColumns(selection), ...names.slice(0, domainRanges.size > 1 ? 3 : 2)],
		rows: listFunctions(selection, search),
		sort: comparison ? '-change' : '-self',
		limit: 50,
		empty: search
			? `No function here has “${search}” in its name.`
			: 'There is no busy sample in what is chosen.',
		action: row => () => chooseFunction(refOfRow(row)),
		isChosen,
	});
}
