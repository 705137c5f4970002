// SPDX-License-Identifier: GPL-2.0-or-later
// Adds the samples up by function, as "xenoprof report --children" does. A row is a function in one domain.
import {comparison} from './data.js';
import {remembered} from './dom.js';
import {deepestStack, domainRanges, frames, isFunction, LAYER, ownPlace, sharedDepth, stackPath, stackStart} from './stacks.js';

/** @typedef {import('./selection.js').Weights} Weights */

/** @typedef {import('./stacks.js').StackRange} Span of stacks, of rows or of repeats */

/** A domain's rows stand together. A repeat is a place whose function its stack has had already, as in a recursion. */
function findRows() {
	const lastStack = new Int32Array(frames.length).fill(-1);
	const isRow = Uint8Array.from(frames, (_, frame) => Number(isFunction(frame)));
	/** @type {number[]} each is a stack and a frame */
	const repeats = [];
	/** @type {Map<number, {stacks: Span, rows: Span, repeats: Span}>} */
	const domains = new Map();
	const rowFrames = [];
	let nrRows = 0;

	for (const [domain, stacks] of domainRanges) {
		const firstRepeat = repeats.length;
		const own = [];

		for (let stack = stacks.lo; stack < stacks.hi; stack++)
			for (let place = stackStart[stack], end = stackStart[stack + 1]; place < end; place++) {
				const frame = stackPath[place];

				if (lastStack[frame] === stack)
					repeats.push(stack, frame);
				else if (lastStack[frame] < stacks.lo && isRow[frame])
					own.push(frame);
				lastStack[frame] = stack;
			}
		rowFrames.push(new Int32Array(own));
		domains.set(domain, {
			stacks,
			rows: {lo: nrRows, hi: (nrRows += own.length)},
			repeats: {lo: firstRepeat, hi: repeats.length},
		});
	}

	const found = {frame: new Int32Array(nrRows), domain: new Int32Array(nrRows), domains, repeats};

	for (const [index, [domain, {rows}]] of [...domains].entries()) {
		found.frame.set(rowFrames[index], rows.lo);
		found.domain.fill(domain, rows.lo, rows.hi);
	}
	return found;
}

export const functionRows = findRows();

/** By frame, for one domain at a time. */
const frameSums = new Float64Array(frames.length);
/** By level: the samples of later stacks, which share their frames as far as that with this one. */
const carried = new Float64Array(deepestStack);

/**
 * A frame that stacks share is visited only once.
 * @param {Float64Array} samples
 * @param {Span} stacks
 */
function sumTotals(samples, {lo, hi}) {
	for (let stack = hi - 1; stack >= lo; stack--) {
		const start = stackStart[stack];
		const shared = sharedDepth[stack];
		let sum = samples[stack];

		for (let level = stackStart[stack + 1] - start - 1; level >= shared; level--) {
			sum += carried[level];
			carried[level] = 0;
			frameSums[stackPath[start + level]] += sum;
		}
		if (shared)
			carried[shared - 1] += sum;
	}
}

/**
 * Move the sums of one domain's frames to its rows.
 * @param {Float64Array} column
 * @param {Span} rows
 */
function takeSums(column, {lo, hi}) {
	const {frame} = functionRows;

	for (let row = lo; row < hi; row++) {
		column[row] = frameSums[frame[row]];
		frameSums[frame[row]] = 0;
	}
}

/**
 * @param {{own: Float64Array, total: Float64Array}} side
 * @param {Float64Array} samples
 * @param {boolean} needsTotals
 */
function tallySide({own, total}, samples, needsTotals) {
	for (const {stacks, rows, repeats} of functionRows.domains.values()) {
		for (let stack = stacks.lo; stack < stacks.hi; stack++)
			frameSums[stackPath[ownPlace[stack]]] += samples[stack];
		takeSums(own, rows);
		if (!needsTotals)
			continue;
		sumTotals(samples, stacks);
		for (let i = repeats.lo; i < repeats.hi; i += 2)
			frameSums[functionRows.repeats[i + 1]] -= samples[functionRows.repeats[i]];
		takeSums(total, rows);
	}
}

/** Returns a function that fills the same arrays each time. */
function tallier() {
	const sides = [0, 1].map(() => ({
		own: new Float64Array(functionRows.frame.length),
		total: new Float64Array(functionRows.frame.length),
	}));

	return remembered((/** @type {Weights} */ weights) => {
		tallySide(sides[0], weights.sides[0], true);
		if (weights.hasSecond)
			tallySide(sides[1], weights.sides[1], comparison !== null);
		return sides;
	});
}

const [tallyRun, tallyRange] = [tallier(), tallier()];

/**
 * Each row's own samples and its total, for each side. That of the whole run is kept while ranges are tried.
 * @param {Weights} weights
 */
export const tally = weights => (weights.isWholeRun ? tallyRun(weights) : tallyRange(weights));

/** For each frame, 1 if it is a function or a process whose name has that text, in either case. */
export const searchFrames = remembered((/** @type {string} */ text) => {
	const wanted = text.toLowerCase();

	return Uint8Array.from(frames, ({name, layer}) =>
		Number(layer !== LAYER.domain && name.toLowerCase().includes(wanted)),
	);
});
