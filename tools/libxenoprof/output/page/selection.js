// SPDX-License-Identifier: GPL-2.0-or-later
// The samples of each stack in the chosen event, range of time and domain.
import {comparison, numbers} from './data.js';
import {remembered} from './dom.js';
import {nrStacks, stacksOf} from './stacks.js';
import {state} from './state.js';

/**
 * Samples by stack. The first are a report's, or those after a change. The second are the late ones, or those before.
 * @typedef {[Float64Array, Float64Array]} Weights
 * @typedef {[number, number]} Pair a sum of each
 * @typedef {{weights: Weights, domain: number?, lo: number, hi: number, sums: Pair}} Selection
 */

/** @param {Float64Array[]} slices */
function addSlices(slices) {
	const samples = new Float64Array(nrStacks);

	for (const pairs of slices)
		for (let i = 0; i < pairs.length; i += 2)
			samples[pairs[i] | 0] += pairs[i + 1];
	return samples;
}

const weigh = remembered((/** @type {number} */ event, /** @type {number} */ from, /** @type {number} */ until) =>
	/** @type {Weights} */ ([0, 1].map(side => addSlices(numbers.series[2 * event + side].slice(from, until)))));

/**
 * @param {Weights} weights
 * @param {import('./stacks.js').StackRange} range
 * @returns {Pair}
 */
export function sumStacks([first, second], {lo, hi}) {
	let firstSum = 0;
	let secondSum = 0;

	for (let stack = lo; stack < hi; stack++) {
		firstSum += first[stack];
		secondSum += second[stack];
	}
	return [firstSum, secondSum];
}

const narrow = remembered((/** @type {Weights} */ weights, /** @type {number?} */ domain) =>
	({weights, domain, ...stacksOf(domain), sums: sumStacks(weights, stacksOf(domain))}));

/**
 * It is the same object for as long as the choice is the same.
 * @returns {Selection}
 */
export function currentSelection() {
	const {from, until} = state.range || {from: 0, until: Infinity};

	return narrow(weigh(state.event, from, until), state.domain);
}

/**
 * The stacks of the selection that may have a function.
 * @param {Selection} selection
 * @param {import('./state.js').FunctionRef} ref
 */
export function stacksFor(selection, ref) {
	const {lo, hi} = stacksOf(ref.domain);

	return {lo: Math.max(lo, selection.lo), hi: Math.min(hi, selection.hi)};
}

/**
 * Whether there is anything to show of it.
 * @param {number} first
 * @param {number} second
 */
export const hasSamples = (first, second) => first > 0 || (comparison !== null && second > 0);
