// SPDX-License-Identifier: GPL-2.0-or-later
// The report's page. html.c says what the data is. Names come from guests, so they only ever become text nodes.
'use strict';

const LAYERS = ['user', 'kernel', 'xen', 'gap', 'domain', 'process'];
const MODES = ['User', 'Kernel', 'Xen'];
const LAYER_DOMAIN = 4;
const IDLE = 32767;
const FLAME_HEIGHT = 19;
const LEAST_FLAME_PIXELS = 2;
const ROWS_AT_A_TIME = 50;

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const view = {from: 0, until: Infinity, zoom: 0, search: '', rows: ROWS_AT_A_TIME};

function element(tag, className, ...children) {
	const made = document.createElement(tag);
	made.className = className;
	made.append(...children);
	return made;
}

const count = number => number.toLocaleString('en-US');
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const duration = ns => ns < 1e6 ? `${(ns / 1e3).toFixed(1)} µs` : ns < 1e9 ? `${(ns / 1e6).toFixed(1)} ms` : `${(ns / 1e9).toFixed(2)} s`;

// The data

function readNumbers() {
	const bytes = atob(byId('numbers').textContent);
	let at = 0;
	const next = () => {
		let value = 0;
		for (let scale = 1; ; scale *= 128) {
			const byte = bytes.charCodeAt(at++);
			value += (byte & 127) * scale;
			if (!(byte & 128))
				return value;
		}
	};
	const table = width => {
		const numbers = new Float64Array(next() * width);
		for (let i = 0; i < numbers.length; i++)
			numbers[i] = next();
		return numbers;
	};
	const frames = table(3), nodes = table(2);
	return {frames, nodes, slices: Array.from({length: next()}, () => table(2)), cpus: table(4)};
}

// Node 0 is the root, and a parent comes before its children.
function buildTree({frames, nodes}) {
	const size = nodes.length / 2 + 1;
	const tree = {size, functions: [], own: new Float64Array(size), total: new Float64Array(size)};
	const known = new Map();

	for (const name of ['parent', 'frame', 'firstChild', 'sibling', 'domain', 'function'])
		tree[name] = new Int32Array(size);
	for (let node = 1; node < size; node++) {
		const parent = tree.parent[node] = node - nodes[2 * node - 2], frame = tree.frame[node] = nodes[2 * node - 1];
		const domain = tree.domain[node] = parent ? tree.domain[parent] : frames[3 * frame + 1];
		const key = domain * frames.length + frame;

		tree.sibling[node] = tree.firstChild[parent];
		tree.firstChild[parent] = node;
		if (!known.has(key)) {
			known.set(key, tree.functions.length);
			tree.functions.push({name: data.strings[frames[3 * frame]], image: parent ? data.strings[frames[3 * frame + 1]] : '', layer: frames[3 * frame + 2], domain});
		}
		tree.function[node] = known.get(key);
	}
	return tree;
}

const numbers = readNumbers();
const tree = buildTree(numbers);
const functionAt = node => tree.functions[tree.function[node]];
const nrSlices = numbers.cpus.reduce((most, value, i) => i % 4 ? most : Math.max(most, value + 1), 0);

// Without recursion, since the tree may have millions of nodes.
function walk(enter, leave) {
	for (let node = tree.firstChild[0]; node;) {
		const descend = tree.total[node] && enter(node);

		if (descend && tree.firstChild[node]) {
			node = tree.firstChild[node];
			continue;
		}
		if (descend)
			leave(node);
		for (; node && !tree.sibling[node]; node && leave(node))
			node = tree.parent[node];
		node = node && tree.sibling[node];
	}
}

function addUp() {
	tree.own.fill(0);
	for (const cells of numbers.slices.slice(view.from, view.until))
		for (let i = 0; i < cells.length; i += 2)
			tree.own[cells[i]] += cells[i + 1];
	tree.total.set(tree.own);
	for (let node = tree.size - 1; node; node--)
		tree.total[tree.parent[node]] += tree.total[node];

	// A function that calls itself has its total counted once.
	tree.functions.forEach(item => Object.assign(item, {own: 0, total: 0, open: 0}));
	walk(node => {
		const item = functionAt(node);

		item.own += tree.own[node];
		item.total += item.open++ ? 0 : tree.total[node];
		return true;
	}, node => functionAt(node).open--);
}

// Tables

const domainNames = new Map(data.domains.map(({domain, name}) => [domain, name ? `${domain} ${name}` : `${domain}`]));
const domainName = id => id === null ? 'unknown' : domainNames.get(id) || `${id}`;
const domainColour = id => ['#5b6fd6', '#d9534f', '#1fa598', '#a45cc9', '#c9a227', '#e377b0', '#7a8b3a', '#8c6d5a'][id % 8];

function swatch(className, colour) {
	const made = element('span', `swatch ${className}`);
	made.style.background = colour || '';
	return made;
}

// A column is a title, its value in a row, and how that is shown if it is not as it is.
function drawTable(id, columns, rows, {limit = Infinity, order = 0, onClick} = {}) {
	const table = byId(id), sorting = table.sorting || (table.sorting = {column: order, sign: -1});
	const isNumber = column => rows.length > 0 && typeof column[1](rows[0]) === 'number' && !column[3];
	const sortValue = columns[sorting.column][1];
	const cell = (tag, column, ...content) => element(tag, isNumber(column) ? 'number' : '', ...content);
	const titles = columns.map((column, index) => {
		const title = cell('th', column, column[0]);

		if (index === sorting.column)
			title.setAttribute('aria-sort', sorting.sign > 0 ? 'ascending' : 'descending');
		title.onclick = () => {
			table.sorting = {column: index, sign: index === sorting.column ? -sorting.sign : isNumber(column) ? -1 : 1};
			drawTable(id, columns, rows, {limit, onClick});
		};
		return title;
	});

	rows.sort((a, b) => sorting.sign * ((sortValue(a) > sortValue(b)) - (sortValue(a) < sortValue(b))));
	table.hidden = !rows.length;
	table.replaceChildren(element('tr', '', ...titles), ...rows.slice(0, limit).map(row => {
		const line = element('tr', onClick ? 'clickable' : '', ...columns.map(column => cell('td', column, ...[].concat(column[2] ? column[2](column[1](row), row) : column[1](row)))));

		line.onclick = onClick && (() => onClick(row));
		return line;
	}));
}

function drawDomains() {
	const rows = new Map();

	for (let node = tree.firstChild[0]; node; node = tree.sibling[node])
		if (tree.total[node])
			rows.set(tree.domain[node], {node, id: tree.domain[node], total: tree.total[node], modes: [0, 0, 0]});
	for (const item of tree.functions)
		if (item.own && item.layer < MODES.length)
			rows.get(item.domain).modes[item.layer] += item.own;

	const largest = [...rows.values()].reduce((most, row) => Math.max(most, row.total), 0);
	const bar = (total, row) => element('div', 'bar', ...row.modes.map((samples, mode) => {
		const part = element('div', LAYERS[mode]);
		part.style.width = `${100 * samples / largest}%`;
		return part;
	}));

	drawTable('domains', [
		['Domain', row => row.id, id => [swatch('', domainColour(id)), domainName(id)], 'left'],
		['Samples', row => row.total, count],
		['Share', row => row.total, total => percent(total, tree.total[0])],
		...MODES.map((title, mode) => [title, row => row.modes[mode] / row.total, share => percent(share, 1)]),
		['', row => row.total, bar, 'left'],
	], [...rows.values()], {order: 1, onClick: row => zoomTo(row.node)});
}

const matches = item => view.search !== '' && item.name.toLowerCase().includes(view.search);

function drawFunctions() {
	const rows = tree.functions.filter(item => item.total && item.layer < MODES.length && (!view.search || matches(item)));
	const share = samples => percent(samples, tree.total[0]);

	drawTable('functions', [
		['Self', row => row.own, share],
		['Total', row => row.total, share],
		['Samples', row => row.own, count],
		['Function', row => row.name, (name, row) => [swatch(LAYERS[row.layer]), name]],
		['Image', row => row.image],
		['Domain', row => row.domain, domainName, 'left'],
	], rows, {limit: view.rows, onClick: row => search(byId('search').value = row.name)});
	byId('more').hidden = rows.length <= view.rows;
}

function drawExits({rows, hypercalls, vcpus, unmatched, notices}) {
	const domain = ['Domain', row => row.domain, domainName, 'left'];
	const calls = ['Count', row => row.count, count];
	const times = titles => Object.keys(titles).map(key => [titles[key], row => row[`${key}_ns`], duration]);

	byId('exits').hidden = false;
	drawTable('exit-reasons', [domain, ['Reason', row => row.reason], calls,
		...times({total: 'Total', min: 'Min', mean: 'Mean', p50: 'p50', p99: 'p99', max: 'Max', descheduled: 'Descheduled'})], rows, {order: 3});
	drawTable('hypercalls', [domain, ['PV hypercall', row => row.hypercall], calls], hypercalls, {order: 2});
	drawTable('vcpus', [domain, ['vCPU', row => row.vcpu], ...times({running: 'Running', runnable: 'Runnable (steal)', blocked: 'Blocked', offline: 'Capped or paused'})], vcpus, {order: 2});
	data.notices.push(...notices, ...unmatched ? [`${count(unmatched)} exits have no entry in the trace, and are left out.`] : []);
}

// The flame graph

function flame(node, depth, left, width, isOuter) {
	const item = node ? functionAt(node) : {name: 'all', image: '', layer: LAYER_DOMAIN};
	const box = element('div', `${LAYERS[item.layer]}${isOuter ? ' outer' : ''}${node && matches(item) ? ' match' : ''}`, item.name);

	Object.assign(box.style, {top: `${depth * FLAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%`});
	box.title = `${item.name}${item.image ? ` in ${item.image}` : ''}\n${count(tree.total[node])} samples, ${percent(tree.total[node], tree.total[0])}`;
	box.onclick = () => zoomTo(node);
	return box;
}

function drawFlames() {
	const area = byId('flames'), boxes = document.createDocumentFragment();
	const whole = tree.total[view.zoom], least = whole * LEAST_FLAME_PIXELS / area.clientWidth;
	const outer = [];
	let height = 0;

	const draw = (node, depth, left) => {
		const children = [];

		boxes.append(flame(node, depth, left / whole, tree.total[node] / whole, false));
		height = Math.max(height, depth + 1);
		for (let child = tree.firstChild[node]; child; child = tree.sibling[child])
			if (tree.total[child] >= least)
				children.push(child);
		for (const child of children.sort((a, b) => tree.total[b] - tree.total[a])) {
			draw(child, depth + 1, left);
			left += tree.total[child];
		}
	};

	for (let node = view.zoom; node;)
		outer.unshift(node = tree.parent[node]);
	outer.forEach((node, depth) => boxes.append(flame(node, depth, 0, 1, true)));
	if (whole)
		draw(view.zoom, outer.length, 0);
	area.style.height = `${height * FLAME_HEIGHT}px`;
	area.replaceChildren(boxes);
	byId('zoom').textContent = !whole ? 'There are no busy samples here.' : view.zoom ? `Zoomed to ${functionAt(view.zoom).name}` : 'Callers are above. Click a frame to zoom.';
	byId('unzoom').hidden = !view.zoom;
}

function zoomTo(node) {
	view.zoom = node;
	drawFlames();
}

function search(text) {
	let matched = 0;

	view.search = text.toLowerCase();
	if (view.search) {
		const found = tree.functions.map(matches);

		walk(node => {
			matched += found[tree.function[node]] ? tree.total[node] : 0;
			return !found[tree.function[node]];
		}, () => {});
	}
	byId('matched').textContent = view.search ? `${percent(matched, tree.total[0])} match` : '';
	drawFlames();
	drawFunctions();
}

// The timeline

function drawTimeline() {
	const cells = numbers.cpus, columns = new Map(), cpus = new Set();

	for (let i = 0; i < cells.length; i += 4) {
		const key = `${cells[i]} ${cells[i + 1]}`;

		cpus.add(cells[i + 1]);
		if (!columns.has(key))
			columns.set(key, {slice: cells[i], cpu: cells[i + 1], parts: [], samples: 0});
		columns.get(key).parts.push([cells[i + 2], cells[i + 3]]);
		columns.get(key).samples += cells[i + 3];
	}

	const order = [...cpus].sort((a, b) => a - b), pitch = Math.max(4, Math.min(30, Math.floor(400 / order.length)));
	const canvas = Object.assign(byId('timeline'), {width: nrSlices, height: order.length * pitch}), pen = canvas.getContext('2d');
	// Where idle time takes no samples, the fullest column stands for a busy CPU.
	const fullest = [...columns.values()].reduce((most, column) => Math.max(most, column.samples), 0);
	const hasIdle = data.source !== 'poll' && data.events[0].name === 'timer' && data.idle > 0;

	canvas.style.height = `${canvas.height}px`;
	for (const {slice, cpu, parts, samples} of columns.values()) {
		let bottom = (order.indexOf(cpu) + 1) * pitch - 2;

		for (const [domain, part] of parts.sort((a, b) => a[0] - b[0])) {
			const height = (pitch - 2) * part / (hasIdle ? samples : fullest);

			pen.fillStyle = domain === IDLE ? 'transparent' : domainColour(domain);
			pen.fillRect(slice, bottom -= height, 1, height);
		}
	}
	order.forEach((cpu, index) => {
		const name = element('div', '', index % Math.ceil(16 / pitch) ? '' : `CPU ${cpu}`);

		name.style.height = name.style.lineHeight = `${pitch}px`;
		byId('cpu-names').append(name);
	});
	for (let quarter = 0; quarter <= 4; quarter++)
		byId('axis').append(element('span', '', quarter ? duration(nrSlices * data.slice_ns * quarter / 4) : '0'));
}

function markRange(from, until) {
	const isWhole = until === Infinity;

	byId('selection').hidden = byId('whole-run').hidden = isWhole;
	Object.assign(byId('selection').style, {left: `${100 * from / nrSlices}%`, width: `${100 * (until - from) / nrSlices}%`});
	byId('range').textContent = isWhole ? 'Coloured by domain. Drag across a range to filter the rest.' : `From ${duration(from * data.slice_ns)} to ${duration(until * data.slice_ns)}`;
}

function selectRange(from, until) {
	Object.assign(view, {from, until});
	markRange(from, until);
	addUp();
	view.zoom = tree.total[view.zoom] ? view.zoom : 0;
	drawDomains();
	search(view.search);
}

function listenToTimeline() {
	const plot = byId('plot');
	const sliceAt = event => Math.max(0, Math.min(nrSlices - 1, Math.floor((event.clientX - plot.getBoundingClientRect().left) / plot.clientWidth * nrSlices)));

	plot.onpointerdown = down => {
		const range = event => [Math.min(sliceAt(down), sliceAt(event)), Math.max(sliceAt(down), sliceAt(event)) + 1];

		plot.setPointerCapture(down.pointerId);
		plot.onpointermove = event => markRange(...range(event));
		plot.onpointerup = event => {
			plot.onpointermove = plot.onpointerup = null;
			selectRange(...range(event));
		};
	};
}

// The page

function drawLosses() {
	const lines = [
		`${count(data.taken)} samples were taken, ${count(data.stored)} stored and ${count(data.lost)} lost; ${count(data.missed)} ticks were missed.`,
		...data.events.some(event => event.name === 'timer') ? ['The timer cannot see code that runs with interrupts off.'] : [],
		...data.notices,
	];

	for (const {domain, user, kernel, xen, named} of data.domains)
		if (named < user + kernel + xen)
			lines.push(`Domain ${domainName(domain)}: ${percent(named, user + kernel + xen)} of its samples have a function's name.`);
	byId('notices').append(...lines.map(line => element('li', '', line)));
	byId('caveats').textContent = `${count(data.lost)} lost, ${data.notices.length} notes`;
}

byId('summary').textContent = [
	data.provenance && `host ${data.provenance}`,
	`source ${data.source}`,
	data.events.length && `event ${data.events[0].name}`,
	data.events.length && `${count(data.events[0].busy)} busy samples`,
	data.idle && `${count(data.idle)} idle`,
	data.duration_ns && duration(data.duration_ns),
	data.cpu_model,
].filter(Boolean).join(' · ');
byId('findings').append(...data.findings.map(({text}) => element('li', '', text)));
byId('layers').append(...MODES.map((title, mode) => element('span', '', swatch(LAYERS[mode]), title)));
byId('search').oninput = event => search(event.target.value);
byId('unzoom').onclick = () => zoomTo(0);
byId('whole-run').onclick = () => selectRange(0, Infinity);
byId('more').onclick = () => {
	view.rows *= 4;
	drawFunctions();
};
window.onresize = drawFlames;

byId('time').hidden = !nrSlices;
if (nrSlices) {
	drawTimeline();
	listenToTimeline();
}
if (data.exits)
	drawExits(data.exits);
drawLosses();
selectRange(0, Infinity);
