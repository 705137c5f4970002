// SPDX-License-Identifier: GPL-2.0-or-later
// Columns that several tables have.
import {pointsOf, sampleTimes, verdictOf} from './change.js';
import {LAYER_COLOURS} from './colours.js';
import {element, swatch} from './dom.js';
import {frames} from './stacks.js';
import {duration, percent, points} from './words.js';

/** @typedef {import('./selection.js').Pair} Pair */

/**
 * @template Row
 * @typedef {import('./table.js').Column<Row>} ColumnOf
 */

/**
 * @template Row
 * @param {string} key
 * @param {string} title
 * @param {(row: Row) => number} value
 * @param {(value: number) => string} format
 * @param {string} [hint]
 * @returns {ColumnOf<Row>}
 */
export const numberColumn = (key, title, value, format, hint) => ({
	key,
	title,
	hint,
	kind: 'number',
	value,
	cell: row => format(value(row)),
});

/** @param {number} frame */
export const frameLabel = frame => [swatch(LAYER_COLOURS[frames[frame].layer]), frames[frame].name];

/**
 * It sorts by the size of the change, whichever way that goes.
 * @template Row
 * @param {string} key
 * @param {string} title
 * @param {(row: Row, side: number) => number} samplesOf
 * @param {Pair} wholes
 * @returns {ColumnOf<Row>}
 */
export function changeColumn(key, title, samplesOf, wholes) {
	const change = (/** @type {Row} */ row) => pointsOf(samplesOf(row, 0), samplesOf(row, 1), wholes);
	const cell = (/** @type {Row} */ row) => {
		const verdict = verdictOf([samplesOf(row, 0), samplesOf(row, 1)], wholes);

		return [element('span', verdict, points(change(row)), ' ', element('small', '', verdict))];
	};

	return {
		key,
		title,
		hint: 'In percentage points. Chance could explain one that is noise.',
		kind: 'number',
		value: row => Math.abs(change(row)),
		cell,
	};
}

/**
 * The change, and the shares before and after.
 * @template Row
 * @param {(row: Row, side: number) => number} samplesOf
 * @param {Pair} wholes
 * @returns {ColumnOf<Row>[]}
 */
export const diffColumns = (samplesOf, wholes) => [
	changeColumn('change', 'Change', samplesOf, wholes),
	numberColumn(
		'before',
		'Before',
		row => samplesOf(row, 1),
		samples => percent(samples, wholes[1]),
	),
	numberColumn(
		'after',
		'After',
		row => samplesOf(row, 0),
		samples => percent(samples, wholes[0]),
	),
];

/**
 * None, unless both sides of the diff know their CPU time.
 * @template Row
 * @param {(row: Row, side: number) => number} samplesOf
 * @returns {ColumnOf<Row>[]}
 */
export function cpuTimeColumns(samplesOf) {
	const times = sampleTimes();

	return !times
		? []
		: [
				numberColumn('cpu-before', 'CPU before', row => samplesOf(row, 1) * times[1], duration),
				numberColumn('cpu-after', 'CPU after', row => samplesOf(row, 0) * times[0], duration),
			];
}
