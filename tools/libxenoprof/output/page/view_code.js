// SPDX-License-Identifier: GPL-2.0-or-later
// A hot function's code: its hottest lines, and its instructions, each with its samples in what is chosen.
import {data, numbers, summary} from './data.js';
import {button, element} from './dom.js';
import {frames} from './stacks.js';
import {state, update} from './state.js';
import {count, counted, percent, quoted} from './words.js';

/**
 * @typedef {import('./data.js').Instruction} Instruction
 * @typedef {import('./data.js').Listing} Listing
 * @typedef {import('./state.js').FunctionRef} FunctionRef
 */

/** @typedef {{listing: Listing, samples: Float64Array, sum: number}} HeatedListing */

/** Unless the whole is asked for, so many instructions are shown on each side of those that have samples. */
const CODE_CONTEXT = 2;
const MOST_LINES = 5;

/**
 * Two domains may run different builds of one function, and then it has two listings.
 * @param {FunctionRef} ref
 * @returns {HeatedListing[]}
 */
function heatListings({frame, domain}) {
	const {name, image} = frames[frame];
	const {from, until} = state.range || {from: 0, until: Infinity};
	const {heat} = numbers;
	const found = data.code.map(listing =>
		listing.symbol === name && (listing.image || '') === image
			? {listing, samples: new Float64Array(listing.rows.length), sum: 0}
			: null,
	);

	for (let i = 0; i < heat.length; i += 6) {
		const heated = found[heat[i]];
		const isInDomain = [domain, state.domain].every(wanted => wanted === null || wanted === heat[i + 2]);

		if (heated && isInDomain && heat[i + 3] === state.event && heat[i + 4] >= from && heat[i + 4] < until) {
			heated.samples[heat[i + 1]] += heat[i + 5];
			heated.sum += heat[i + 5];
		}
	}
	return found.flatMap(heated => (heated && heated.sum ? [heated] : [])).sort((a, b) => b.sum - a.sum);
}

/**
 * @param {string} kind
 * @param {number} samples
 * @param {number} sum
 * @param {string} place
 * @param {string} text
 */
function codeLine(kind, samples, sum, place, text) {
	const share = element('td', 'number heat', samples ? percent(samples, sum) : '');

	share.style.backgroundSize = `${(100 * samples) / sum}% 1.5em`;
	return element(
		'tr',
		kind,
		share,
		element('td', 'number', samples ? count(samples) : ''),
		element('td', 'place', place),
		element('td', 'words', text),
	);
}

/** @param {Instruction} instruction */
const lineOf = ([, , , file, line]) => (file ? `${file}:${line}` : '');

/** @param {HeatedListing} heated */
function hottestLines({listing, samples, sum}) {
	/** @type {Map<string, {samples: number, source: string}>} */
	const lines = new Map();

	listing.rows.forEach((instruction, i) => {
		const line = lines.get(lineOf(instruction)) || {samples: 0, source: instruction[5].trim()};

		line.samples += samples[i];
		if (lineOf(instruction) && line.samples)
			lines.set(lineOf(instruction), line);
	});
	return [...lines]
		.sort((a, b) => b[1].samples - a[1].samples)
		.slice(0, MOST_LINES)
		.map(([place, line]) => codeLine('line', line.samples, sum, place, line.source));
}

/** @param {HeatedListing} heated */
function instructionLines({listing, samples, sum}) {
	const skipped = (/** @type {number} */ number) =>
		number ? [codeLine('skipped', 0, sum, '⋯', counted(number, 'instruction'))] : [];
	const lines = [];
	let [next, lastLine] = [0, ''];

	for (const [i, instruction] of listing.rows.entries()) {
		const [index, address, text, , , source, inlined] = instruction;

		if (
			!state.wholeCode &&
			!samples.subarray(Math.max(0, i - CODE_CONTEXT), i + CODE_CONTEXT + 1).some(Boolean)
		)
			continue;
		lines.push(...skipped(listing.missing ? 0 : index - next));
		if (lineOf(instruction) && (lineOf(instruction) !== lastLine || index !== next))
			lines.push(
				codeLine(
					'source',
					0,
					sum,
					lineOf(instruction),
					`${source.trim()}${inlined ? `  (in ${inlined})` : ''}`,
				),
			);
		lines.push(codeLine('instruction', samples[i], sum, address.replace(/^0x/, ''), text));
		[next, lastLine] = [index + 1, lineOf(instruction)];
	}
	return [...lines, ...skipped(listing.missing ? 0 : listing.length - next)];
}

/** @param {HeatedListing} heated */
function drawListing(heated) {
	const lines = hottestLines(heated);
	const table = (/** @type {HTMLElement[]} */ rows) => element('table', 'code', element('tbody', '', ...rows));

	return [
		...(heated.listing.missing ? [element('p', 'empty', heated.listing.missing)] : []),
		...(lines.length ? [table(lines)] : []),
		table(instructionLines(heated)),
	];
}

/**
 * @param {FunctionRef} ref
 * @param {number} ownSamples
 */
function whyNoCode({frame}, ownSamples) {
	const {name, isInlined} = frames[frame];

	if (isInlined)
		return ["It is inlined, so its code is a part of its callers'."];
	if (!ownSamples)
		return ['It has no samples of its own here.'];
	if (name.startsWith('['))
		return ['It has no name, so its code is not known.'];
	return [
		`The page has the code of the ${summary && summary.hot_functions} hottest functions. For this: `,
		element('code', '', `xenoprof annotate ${quoted(name)}`),
	];
}

/**
 * @param {FunctionRef} ref
 * @param {number} ownSamples
 */
export function codeOf(ref, ownSamples) {
	const listings = heatListings(ref);
	const toggle = button(
		'whole code',
		'Whole function',
		() => update({wholeCode: !state.wholeCode}),
		state.wholeCode,
	);
	const hasCode = listings.some(({listing}) => !listing.missing);

	return [
		element('h3', '', 'Code', ...(hasCode ? [element('span', 'tools', toggle)] : [])),
		...(listings.length
			? listings.flatMap(drawListing)
			: [element('p', 'empty', ...whyNoCode(ref, ownSamples))]),
	];
}
