// SPDX-License-Identifier: GPL-2.0-or-later
// Adds the samples up by function, as "xenoprof report" does with --children, --callers and --callees.
import {remembered} from './dom.js';
import {stacksFor} from './selection.js';
import {domainRanges, frames, isFunction, LAYER, nrStacks, ownPlace, stackPath, stackStart} from './stacks.js';

/** @typedef {import('./selection.js').Pair} Pair */

/** A row is a function in one domain. */
function findRows() {
	const rowOfFrame = new Int32Array(frames.length).fill(-1);
	const lastStack = new Int32Array(frames.length).fill(-1);
	const counts = Uint8Array.from(frames, (_, frame) => Number(isFunction(frame)));
	const found = {
		frame: /** @type {number[]} */ ([]),
		domain: /** @type {number[]} */ ([]),
		/** For each place in the stacks; -1 where it is no function, or the stack has had it already. */
		atPlace: new Int32Array(stackPath.length).fill(-1),
		/** For each stack. */
		own: new Int32Array(nrStacks),
	};

	for (const [domain, {lo, hi}] of domainRanges) {
		const firstRow = found.frame.length;

		for (let stack = lo; stack < hi; stack++) {
			for (let place = stackStart[stack]; place < stackStart[stack + 1]; place++) {
				const frame = stackPath[place];

				if (!counts[frame] || lastStack[frame] === stack)
					continue;
				if (rowOfFrame[frame] < firstRow) {
					rowOfFrame[frame] = found.frame.push(frame) - 1;
					found.domain.push(domain);
				}
				lastStack[frame] = stack;
				found.atPlace[place] = rowOfFrame[frame];
			}
			found.own[stack] = rowOfFrame[stackPath[ownPlace[stack]]];
		}
	}
	return found;
}

export const functionRows = findRows();

/** @param {Float64Array} samples */
function tallySide(samples) {
	const {atPlace, own: ownRows} = functionRows;
	const own = new Float64Array(functionRows.frame.length);
	const total = new Float64Array(functionRows.frame.length);

	for (let stack = 0; stack < nrStacks; stack++) {
		const weight = samples[stack];

		if (!weight)
			continue;
		own[ownRows[stack]] += weight;
		for (let place = stackStart[stack], end = stackStart[stack + 1]; place < end; place++)
			if (atPlace[place] >= 0)
				total[atPlace[place]] += weight;
	}
	return {own, total};
}

/** Each row's own samples and its total, by each of the weights. */
export const tally = remembered((/** @type {import('./selection.js').Weights} */ weights) => weights.map(tallySide));

/** Stands for the caller of a function that is the outermost of its stack. */
export const NO_CALLER = -1;

/** The direct callers or the direct callees of a function. Each has a stack's samples once, even in a recursion. */
class Neighbours {
	constructor() {
		/** @type {Map<number, {frame: number, samples: Pair, lastStack: number}>} */
		this.byFrame = new Map();
	}

	/**
	 * @param {number} frame
	 * @param {number} stack
	 * @param {import('./selection.js').Weights} weights
	 */
	add(frame, stack, weights) {
		const entry = this.byFrame.get(frame) || {frame, samples: /** @type {Pair} */ ([0, 0]), lastStack: -1};

		if (entry.lastStack === stack)
			return;
		if (entry.lastStack < 0)
			this.byFrame.set(frame, entry);
		entry.lastStack = stack;
		addStack(entry.samples, stack, weights);
	}
}

/**
 * @param {Pair} sums
 * @param {number} stack
 * @param {import('./selection.js').Weights} weights
 */
function addStack(sums, stack, weights) {
	sums[0] += weights[0][stack];
	sums[1] += weights[1][stack];
}

/**
 * @param {import('./selection.js').Selection} selection
 * @param {import('./state.js').FunctionRef} ref
 */
export function describeFunction(selection, ref) {
	const {weights} = selection;
	const {lo, hi} = stacksFor(selection, ref);
	const [callers, callees] = [new Neighbours(), new Neighbours()];
	const [own, total] = /** @type {Pair[]} */ ([[0, 0], [0, 0]]);
	let stack = lo - 1;

	for (let place = stackPath.indexOf(ref.frame, stackStart[lo]); place >= 0 && place < stackStart[hi];
		place = stackPath.indexOf(ref.frame, place + 1)) {
		const lastStack = stack;
		const caller = stackPath[place - 1];

		while (stackStart[stack + 1] <= place)
			stack++;
		if (stack !== lastStack)
			addStack(total, stack, weights);
		if (place === ownPlace[stack])
			addStack(own, stack, weights);
		callers.add(frames[caller].layer > LAYER.gap ? NO_CALLER : caller, stack, weights);
		if (place + 1 < stackStart[stack + 1])
			callees.add(stackPath[place + 1], stack, weights);
	}
	return {own, total, callers: [...callers.byFrame.values()], callees: [...callees.byFrame.values()]};
}

/** For each frame, 1 if it is a function or a process whose name has that text, in either case. */
export const searchFrames = remembered((/** @type {string} */ text) => {
	const wanted = text.toLowerCase();

	return Uint8Array.from(frames, ({name, layer}) => Number(layer !== LAYER.domain && name.toLowerCase().includes(wanted)));
});
