// SPDX-License-Identifier: GPL-2.0-or-later
// The table of functions, in the chosen domain, range of time and search.
import {changeColumn, diffColumns, frameLabel, numberColumn} from './columns.js';
import {comparison, numbers} from './data.js';
import {byId, remembered} from './dom.js';
import {functionRows, searchFrames, tally} from './functions.js';
import {hasSamples} from './selection.js';
import {domainName, domainRanges, frames} from './stacks.js';
import {state, update} from './state.js';
import {drawTable} from './table.js';
import {count, percent} from './words.js';

/** The rows that the table lists. */
export const listFunctions = remembered((/** @type {import('./selection.js').Selection} */ {weights, domain}, /** @type {string} */ search) => {
	const [first, second] = tally(weights).map(({total}) => total);
	const matches = search ? searchFrames(search) : null;
	const rows = new Int32Array(first.length);
	let nrRows = 0;

	for (let row = 0; row < rows.length; row++)
		if (hasSamples(first[row], second[row]) && (domain === null || functionRows.domain[row] === domain) && (!matches || matches[functionRows.frame[row]]))
			rows[nrRows++] = row;
	return rows.subarray(0, nrRows);
});

/** @param {number} row */
export const refOfRow = row => ({frame: functionRows.frame[row], domain: functionRows.domain[row]});

/**
 * The graph is to show it, wherever that was zoomed to.
 * @param {import('./state.js').FunctionRef} chosen
 */
export function chooseFunction(chosen) {
	update({chosen, root: state.root && chosen, zoom: []});
	byId('panel-head').scrollIntoView({block: 'nearest'});
}

/**
 * @param {import('./selection.js').Selection} selection
 * @returns {import('./table.js').Column<number>[]}
 */
function figureColumns({weights, sums}) {
	const sides = tally(weights);
	const own = (/** @type {number} */ row, side = 0) => sides[side].own[row];
	const total = (/** @type {number} */ row, side = 0) => sides[side].total[row];
	const share = (/** @type {number} */ samples) => percent(samples, sums[0]);
	const late = (/** @type {number} */ row) => own(row, 1) / (own(row) || 1);
	const hasLate = numbers.series[2 * state.event + 1].some(pairs => pairs.length);
	const lateHint = 'Ticks that waited for interrupts to be turned on. If many did, the time was spent in the callers.';

	if (comparison)
		return [...diffColumns(own, sums), changeColumn('total', 'With callees', total, sums)];
	return [
		numberColumn('self', 'Self', own, share, 'In the function itself'),
		numberColumn('samples', 'Samples', own, count, 'In the function itself'),
		...hasLate ? [numberColumn('late', 'Late', late, part => part ? percent(part, 1) : '–', lateHint)] : [],
		numberColumn('total', 'Total', total, share, 'With all that it calls'),
	];
}

/** @param {import('./selection.js').Selection} selection */
export function drawFunctions(selection) {
	const frameOf = (/** @type {number} */ row) => frames[functionRows.frame[row]];
	const {chosen, search} = state;
	/** @type {import('./table.js').Column<number>[]} */
	const names = [
		{key: 'function', title: 'Function', kind: 'name', value: row => frameOf(row).name, cell: row => frameLabel(functionRows.frame[row])},
		{key: 'image', title: 'Image', kind: 'text', value: row => frameOf(row).image, cell: row => frameOf(row).image},
		{key: 'domain', title: 'Domain', kind: 'text', value: row => functionRows.domain[row], cell: row => domainName(functionRows.domain[row])},
	];

	drawTable(byId('functions'), {
		id: 'functions',
		columns: [...figureColumns(selection), ...names.slice(0, domainRanges.size > 1 ? 3 : 2)],
		rows: listFunctions(selection, search),
		sort: comparison ? '-change' : '-self',
		limit: 50,
		empty: search ? `No function here has “${search}” in its name.` : 'There is no busy sample in what is chosen.',
		action: row => () => chooseFunction(refOfRow(row)),
		isChosen: row => chosen !== null && chosen.frame === functionRows.frame[row] && [null, functionRows.domain[row]].includes(chosen.domain),
	});
}
