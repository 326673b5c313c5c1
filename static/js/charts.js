// Draws each .chart's figure in the page's theme. Plotly is fetched only by pages that need it.
(() => {
  const source = document.currentScript.dataset.plotly;
  let loading;
  const plotly = () =>
    window.Plotly ||
    (loading ??= new Promise((onload) =>
      document.head.append(Object.assign(document.createElement("script"), { src: source, onload })),
    ));

  // "$3" or "$muted" is a colour of the theme, and "$3/40" the same at 40% opacity.
  function colour(token) {
    const [, name, opacity] = token.match(/^\$([\w-]+)(?:\/(\d+))?$/) ?? [];
    if (!name) return token;
    const variable = isNaN(name) ? `--${name}` : `--c${name}`;
    const hex = getComputedStyle(document.documentElement).getPropertyValue(variable).trim();
    const parts = hex.length === 4 ? [...hex.slice(1)].map((c) => c + c) : hex.slice(1).match(/../g);
    return `rgba(${parts.map((part) => parseInt(part, 16))},${(opacity ?? 100) / 100})`;
  }

  function themed(value, isColour, known = {}) {
    if (typeof value === "string") return isColour ? (known[value] ??= colour(value)) : value;
    if (Array.isArray(value)) return value.map((item) => themed(item, isColour, known));
    if (!value || typeof value !== "object") return value;
    const entries = Object.entries(value);
    return Object.fromEntries(entries.map(([key, item]) => [key, themed(item, /color/.test(key), known)]));
  }

  const axis = { gridcolor: "$faint", linecolor: "$faint", zeroline: false, automargin: true, ticklabelstandoff: 5, title: { standoff: 8 } };
  const template = {
    layout: {
      paper_bgcolor: "$surface/0",
      plot_bgcolor: "$surface/0",
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "$muted" },
      colorway: Array.from({ length: 10 }, (_, index) => `$${index + 1}`),
      margin: { l: 8, r: 8, t: 12, b: 8 },
      xaxis: { ...axis, showgrid: false },
      yaxis: axis,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hoverlabel: { bgcolor: "$surface", bordercolor: "$faint", font: { color: "$text" } },
    },
  };
  const config = { responsive: true, displayModeBar: false, showSendToCloud: false, scrollZoom: false };
  config.locale = "en-GB"; // the day before the month, as in the text
  config.locales = { "en-GB": { format: { dayMonth: "%-d %b", dayMonthYear: "%-d %b %Y" } } };
  config.topojsonURL = source?.replace(/[^/]*$/, "vendor/"); // the world map is ours, not a CDN's

  async function draw(chart) {
    await plotly();
    const { data, layout } = JSON.parse(chart.dataset.figure);
    const first = !chart.data;
    await Plotly.react(chart, themed(data), themed({ ...layout, template }), config);
    if (!first) return;
    chart.on("plotly_click", ({ points: [point] }) => {
      const link = (point.data ?? chart.data[0]).links?.[point.pointNumber];
      if (link?.startsWith("/")) location.assign(link);
    });
  }

  const drawAll = (root) => root.querySelectorAll(".chart").forEach(draw);
  drawAll(document);
  document.addEventListener("theme", () => drawAll(document));
  document.addEventListener("htmx:load", ({ target }) => target !== document.body && drawAll(target));
})();
