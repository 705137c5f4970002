// SPDX-License-Identifier: GPL-2.0-or-later
// The panel of the chosen function: its whole name, its figures, its callers, its callees and its code.
import {describeChange} from './change.js';
import {diffColumns, frameLabel, numberColumn} from './columns.js';
import {comparison} from './data.js';
import {button, byId, element, refill, remembered} from './dom.js';
import {tally} from './functions.js';
import {describeFunction, NO_CALLER} from './neighbours.js';
import {hasSamples} from './selection.js';
import {domainName, domainRanges, frames, isFunction} from './stacks.js';
import {state, update} from './state.js';
import {drawTable} from './table.js';
import {codeOf} from './view_code.js';
import {chooseFunction, listFunctions, refOfRow} from './view_functions.js';
import {count, counted, percent} from './words.js';

/**
 * @typedef {import('./selection.js').Pair} Pair
 * @typedef {import('./selection.js').Selection} Selection
 * @typedef {import('./state.js').FunctionRef} FunctionRef
 */

/** @typedef {{frame: number, samples: Pair}} Neighbour */

const describeOnce = remembered(
	(/** @type {Selection} */ selection, /** @type {number} */ frame, /** @type {number?} */ domain) =>
		describeFunction(selection, {frame, domain}),
);

/** What the panel shows until one is chosen; null if the table is empty. */
const hottestFunction = remembered((/** @type {Selection} */ selection, /** @type {string} */ search) => {
	const rows = listFunctions(selection, search);
	const [{own, total}] = tally(selection.weights);
	let best = rows[0];

	for (let i = 1; i < rows.length; i++)
		if ((own[rows[i]] - own[best] || total[rows[i]] - total[best]) > 0)
			best = rows[i];
	return rows.length ? refOfRow(best) : null;
});

/**
 * @param {'callers' | 'callees'} id
 * @param {Neighbour[]} neighbours
 * @param {FunctionRef} ref
 * @param {Pair} wholes
 */
function drawNeighbours(id, neighbours, ref, wholes) {
	const samplesOf = (/** @type {Neighbour} */ row, side = 0) => row.samples[side];
	/** @type {import('./table.js').Column<Neighbour>} */
	const name = {
		key: 'function',
		title: id === 'callers' ? 'Called by' : 'Calls',
		kind: 'name',
		value: ({frame}) => (frame === NO_CALLER ? '' : frames[frame].name),
		cell: ({frame}) => (frame === NO_CALLER ? '(no caller on the stack)' : frameLabel(frame)),
	};
	const figures = comparison
		? diffColumns(samplesOf, wholes)
		: [
				numberColumn('samples', 'Samples', samplesOf, count),
				numberColumn(
					'share',
					'Share',
					samplesOf,
					samples => percent(samples, wholes[0]),
					"Of the function's total",
				),
			];

	drawTable(byId(id), {
		id,
		columns: [...figures, name],
		rows: neighbours.filter(({samples}) => hasSamples(...samples)),
		sort: comparison ? '-change' : '-samples',
		limit: 5,
		empty: id === 'callers' ? 'It has no samples in what is chosen.' : 'It calls nothing that was sampled.',
		action: ({frame}) =>
			frame !== NO_CALLER && isFunction(frame)
				? () => chooseFunction({frame, domain: ref.domain})
				: null,
	});
}

/** @param {FunctionRef} ref */
function panelTools(ref) {
	const {root} = state;
	const isRoot = root !== null && root.frame === ref.frame && root.domain === ref.domain;
	const graph = (/** @type {string} */ label, /** @type {boolean} */ inverted) => {
		const isShown = isRoot && state.inverted === inverted;

		return button(
			label,
			label,
			() => {
				update({chosen: ref, root: isShown ? null : ref, inverted, zoom: []});
				byId('flames-card').scrollIntoView({block: 'nearest'});
			},
			isShown,
		);
	};
	const canWiden = ref.domain !== null && state.domain === null && domainRanges.size > 1;

	return element(
		'div',
		'actions',
		graph('Graph its callers', true),
		graph('Graph its callees', false),
		...(canWiden
			? [button('widen', 'In all domains', () => chooseFunction({frame: ref.frame, domain: null}))]
			: []),
	);
}

/**
 * @param {FunctionRef} ref
 * @param {ReturnType<describeFunction>} described
 * @param {Pair} wholes
 */
function panelHead(ref, {own, total}, wholes) {
	const {image} = frames[ref.frame];
	const domain = ref.domain === null ? state.domain : ref.domain;
	const where = [
		image,
		domainRanges.size < 2 ? '' : domain === null ? 'all domains' : `domain ${domainName(domain)}`,
		state.chosen ? '' : 'it has the most samples; choose any other',
	];
	const figure = (/** @type {Pair} */ samples) =>
		comparison
			? describeChange(samples, wholes)
			: `${counted(samples[0], 'sample')}, ${percent(samples[0], wholes[0])}`;

	return [
		element('h2', 'function', element('span', '', ...frameLabel(ref.frame))),
		element('p', 'where', where.filter(Boolean).join(' · ')),
		element(
			'p',
			'figures',
			element('span', '', element('b', '', 'Self '), figure(own)),
			element('span', '', element('b', '', 'Total '), figure(total)),
		),
		panelTools(ref),
	];
}

/** @param {Selection} selection */
export function drawPanel(selection) {
	const ref = state.chosen || hottestFunction(selection, state.search);

	byId('panel').hidden = !ref;
	if (!ref)
		return;

	const described = describeOnce(selection, ref.frame, ref.domain);
	const wholes = comparison ? selection.sums : described.total;

	refill(byId('panel-head'), panelHead(ref, described, selection.sums));
	drawNeighbours('callers', described.callers, ref, wholes);
	drawNeighbours('callees', described.callees, ref, wholes);
	refill(byId('code'), comparison ? [] : codeOf(ref, described.own[0]));
}
