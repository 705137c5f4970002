// SPDX-License-Identifier: GPL-2.0-or-later
// The samples of each stack in the chosen event, range of time and domain.
import {comparison, numbers} from './data.js';
import {remembered} from './dom.js';
import {nrStacks, stacksOf} from './stacks.js';
import {state} from './state.js';

/**
 * @typedef {import('./stacks.js').StackRange} StackRange
 * @typedef {import('./state.js').FunctionRef} FunctionRef
 */

/**
 * @typedef {object} Weights
 * @property {Float64Array[]} sides samples by stack: all, and the late ones; in a diff, those after and before
 * @property {boolean} hasSecond whether the event has any of the second side
 * @property {boolean} isWholeRun
 */

/**
 * @typedef {[number, number]} Pair a sum of each side
 * @typedef {{weights: Weights, domain: number?, lo: number, hi: number, sums: Pair}} Selection
 */

/**
 * @param {Float64Array} samples
 * @param {Uint32Array} pairs of one slice
 */
function addSlice(samples, pairs) {
	for (let i = 0, stack = 0; i < pairs.length; i += 2) {
		stack += pairs[i];
		samples[stack] += pairs[i + 1];
	}
}

/** Returns a function that fills the same arrays each time. */
function weigher() {
	const sides = [new Float64Array(nrStacks), new Float64Array(nrStacks)];

	return remembered((/** @type {number} */ event, /** @type {number} */ from, /** @type {number} */ until) => {
		sides.forEach((samples, side) => {
			samples.fill(0);
			numbers.series[2 * event + side].slice(from, until).forEach(pairs => addSlice(samples, pairs));
		});
		return {
			sides,
			hasSecond: comparison !== null || numbers.series[2 * event + 1].some(pairs => pairs.length),
			isWholeRun: until === Infinity,
		};
	});
}

const [weighRun, weighRange] = [weigher(), weigher()];

/**
 * @param {Weights} weights
 * @param {StackRange} range
 * @returns {Pair}
 */
export function sumStacks({sides: [first, second]}, {lo, hi}) {
	let firstSum = 0;
	let secondSum = 0;

	for (let stack = lo; stack < hi; stack++) {
		firstSum += first[stack];
		secondSum += second[stack];
	}
	return [firstSum, secondSum];
}

const narrow = remembered((/** @type {Weights} */ weights, /** @type {number?} */ domain) => ({
	weights,
	domain,
	...stacksOf(domain),
	sums: sumStacks(weights, stacksOf(domain)),
}));

/**
 * It is the same object for as long as the choice is the same.
 * @returns {Selection}
 */
export function currentSelection() {
	const {event, range, domain} = state;

	return narrow(range ? weighRange(event, range.from, range.until) : weighRun(event, 0, Infinity), domain);
}

/**
 * The stacks of the selection that may have a function.
 * @param {Selection} selection
 * @param {FunctionRef} ref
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
